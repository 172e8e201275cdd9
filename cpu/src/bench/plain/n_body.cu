extern "C" __global__ void n_body(const float4* __restrict__ bodies, float4* __restrict__ pulls, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 own = bodies[i];
    float x = 0, y = 0, z = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
        float strength = other.w * inverse * inverse * inverse;
        x += dx * strength;
        y += dy * strength;
        z += dz * strength;
    }
    pulls[i] = make_float4(x, y, z, 0);
}

extern "C" __global__ void stencil(const float* __restrict__ input, float* __restrict__ output, int rows, int columns) {
    int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
    if (r >= rows || c >= columns) return;
    int i = r * columns + c;
    bool inside = r > 0 && c > 0 && r + 1 < rows && c + 1 < columns;
    output[i] = inside ? 0.25f * (input[i - columns] + input[i + columns] + input[i - 1] + input[i + 1]) : input[i];
}

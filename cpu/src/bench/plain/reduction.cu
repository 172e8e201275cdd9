constexpr int THREADS = 256;

extern "C" __global__ void reduction(const float* __restrict__ input, float* __restrict__ sums, int columns) {
    __shared__ float partial[THREADS];
    int t = threadIdx.x, row = blockIdx.x;
    float own = 0;
    for (int column = t; column < columns; column += THREADS) own += input[row * columns + column];
    partial[t] = own;
    __syncthreads();

    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (t < half) partial[t] += partial[t + half];
        __syncthreads();
    }
    if (t == 0) sums[row] = partial[0];
}

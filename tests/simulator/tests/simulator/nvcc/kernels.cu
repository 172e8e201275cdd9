// The usual algorithms in CUDA C++. Each works in one buffer of words.
// Regenerate kernels.ptx with: nvcc -O3 -arch=sm_75 -ptx kernels.cu
#include <cstdio>

// C = A B for 32 x 32 matrices, stored one after another. Four blocks of 256 threads.
extern "C" __global__ void tiled_product(float *data) {
    __shared__ float a[16][16], b[16][16];
    int x = threadIdx.x % 16, y = threadIdx.x / 16;
    int row = blockIdx.x / 2 * 16 + y, column = blockIdx.x % 2 * 16 + x;
    float sum = 0;
    for (int start = 0; start < 32; start += 16) {
        a[y][x] = data[row * 32 + start + x];
        b[y][x] = data[1024 + (start + y) * 32 + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += a[y][k] * b[k][x];
        __syncthreads();
    }
    data[2048 + row * 32 + column] = sum;
}

__device__ unsigned finished, partial[64];

// Sums the words into the first. The last block to finish adds up the others' sums.
extern "C" __global__ void fenced_sum(unsigned *data) {
    __shared__ unsigned total;
    __shared__ bool is_last;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    unsigned sum = data[blockIdx.x * blockDim.x + threadIdx.x];
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0) atomicAdd(&total, sum);
    __syncthreads();
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = total;
        __threadfence();
        is_last = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && threadIdx.x == 32) {
        sum = 0;
#pragma unroll 1
        for (int block = 0; block < gridDim.x; block++) sum += partial[block];
        data[0] = sum;
    }
}

__device__ volatile unsigned ready[64];

// Running sums from the last word to the first, a warp for each block, chained by volatile flags.
extern "C" __global__ void chained_scan(unsigned *data) {
    unsigned *own = data + blockIdx.x * 32 + threadIdx.x, sum = *own;
    for (int step = 1; step < 32; step *= 2) {
        unsigned other = __shfl_down_sync(~0u, sum, step);
        if (threadIdx.x + step < 32) sum += other;
    }
    if (blockIdx.x + 1 < gridDim.x) {
        while (!ready[blockIdx.x + 1]) {}
        sum += data[(blockIdx.x + 1) * 32];
    }
    *own = sum;
    __threadfence();
    if (threadIdx.x == 0) ready[blockIdx.x] = 1;
}

__device__ __noinline__ unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ unsigned square(unsigned n) { return n * n; }
__device__ unsigned (*functions[2])(unsigned) = {fibonacci, square};

// Recursion, calls through pointers and the heap.
extern "C" __global__ void calls(unsigned *data) {
    volatile unsigned *box = (unsigned *)malloc(4);
    *box = functions[threadIdx.x % 2](data[threadIdx.x]);
    data[threadIdx.x] = *box;
    free((void *)box);
}

extern "C" __global__ void print(int *data) {
    printf("<%d|%-4u|%#llx|%6.2f|%s|%c|100%%>\n", -data[0], data[0], 1ull << 40, data[0] / 4.0, "text", 'x');
}

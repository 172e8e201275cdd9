// CUB's device-wide algorithms behind one C signature. Lengths are 32-bit, which is CUB's fastest.

#include <cub/cub.cuh>

struct Job {
    void* workspace;
    size_t workspace_bytes;
    void* input;
    void* output;
    void* extra;
    cudaStream_t stream;
    int len;
};

struct LowerHalf {
    __device__ bool operator()(unsigned x) const { return x < 1u << 31; }
};

extern "C" int sum(Job* job) {
    return cub::DeviceReduce::Sum(job->workspace, job->workspace_bytes, (const unsigned*)job->input,
                                  (unsigned*)job->output, job->len, job->stream);
}

extern "C" int argmax(Job* job) {
    return cub::DeviceReduce::ArgMax(job->workspace, job->workspace_bytes, (const float*)job->input,
                                     (float*)job->extra, (long long*)job->output, job->len,
                                     job->stream);
}

extern "C" int scan(Job* job) {
    return cub::DeviceScan::InclusiveSum(job->workspace, job->workspace_bytes,
                                         (const unsigned*)job->input, (unsigned*)job->output,
                                         job->len, job->stream);
}

extern "C" int select_lower_half(Job* job) {
    return cub::DeviceSelect::If(job->workspace, job->workspace_bytes, (const unsigned*)job->input,
                                 (unsigned*)job->output, (int*)job->extra, job->len, LowerHalf{},
                                 job->stream);
}

extern "C" int histogram(Job* job) {
    return cub::DeviceHistogram::HistogramEven(job->workspace, job->workspace_bytes,
                                               (const unsigned char*)job->input,
                                               (unsigned*)job->output, 257, 0, 256, job->len,
                                               job->stream);
}

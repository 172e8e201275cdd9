__device__ float normal(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float series = k * (0.31938154f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302745f))));
    float tail = 0.3989423f * expf(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

extern "C" __global__ void black_scholes(float rate, float volatility, const float* __restrict__ spots,
                                         const float* __restrict__ strikes, const float* __restrict__ times,
                                         float2* __restrict__ prices, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float spot = spots[i], strike = strikes[i], years = times[i];
    float spread = volatility * sqrtf(years);
    float d1 = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
    float n1 = normal(d1), n2 = normal(d1 - spread);
    float discounted = strike * expf(-rate * years);
    prices[i] = make_float2(spot * n1 - discounted * n2, discounted * (1.0f - n2) - spot * (1.0f - n1));
}

// Times NPP's NV12 to RGB24 at 4K the way `lumaplay bench` times our kernels. Prints one JSON object.
#include <npp.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

constexpr int WIDTH = 3840, HEIGHT = 2160, LAUNCHES = 40, ROUNDS = 5;
constexpr size_t LUMA_BYTES = size_t{WIDTH} * HEIGHT, SLOT_BYTES = LUMA_BYTES * 3;

static NppStreamContext describe(cudaStream_t stream) {
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    NppStreamContext context{};
    context.hStream = stream;
    context.nMultiProcessorCount = device.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    return context;
}

int main() {
    // Every launch has its own input and output, so that no cache holds them.
    Npp8u *input, *output;
    if (cudaMalloc(&input, SLOT_BYTES * LAUNCHES) || cudaMalloc(&output, SLOT_BYTES * LAUNCHES)) return 2;
    std::vector<unsigned> noise(SLOT_BYTES / sizeof(unsigned));
    std::generate(noise.begin(), noise.end(), std::mt19937{1});
    for (int slot = 0; slot < LAUNCHES; slot++)
        cudaMemcpy(input + slot * SLOT_BYTES, noise.data(), SLOT_BYTES, cudaMemcpyHostToDevice);

    cudaStream_t stream;
    cudaEvent_t start, end;
    cudaStreamCreate(&stream), cudaEventCreate(&start), cudaEventCreate(&end);
    const NppStreamContext context = describe(stream);
    float millis[ROUNDS];
    for (float &round : millis) {
        // The GPU is kept busy while the launches are queued, so that the host's pace is not what is timed.
        cudaMemsetAsync(output, 0, SLOT_BYTES * LAUNCHES, stream);
        cudaEventRecord(start, stream);
        for (size_t at = 0; at < SLOT_BYTES * LAUNCHES; at += SLOT_BYTES) {
            const Npp8u *planes[] = {input + at, input + at + LUMA_BYTES};
            if (nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx(planes, WIDTH, output + at, WIDTH * 3, {WIDTH, HEIGHT}, context)) return 2;
        }
        cudaEventRecord(end, stream);
        if (cudaEventSynchronize(end) || cudaEventElapsedTime(&round, start, end)) return 2;
    }
    std::sort(millis, millis + ROUNDS);
    const NppLibraryVersion *version = nppGetLibVersion();
    printf("{\"us\": %f, \"version\": \"%d.%d.%d\"}\n", millis[ROUNDS / 2] * 1000 / LAUNCHES, version->major, version->minor, version->build);
}

// A converter with a common fault, shown and diagnosed while it runs: faulty_kernel [FRAMES]
//
// A window opens for each name. To see the two side by side, with the finding under them, start this first:
//
//     lumaplay live:nv12 --against live:rgb
//
// Without the CUDA toolkit it builds as C++, and works in host memory.
#include <lumaplay.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <thread>

#ifdef __CUDACC__
#define DEVICE __device__
#else
#define DEVICE
#endif

constexpr int WIDTH = 1280, HEIGHT = 720;

struct Buffers {
    unsigned char *nv12, *rgb;
    size_t pitch;
    int frame;
};

DEVICE unsigned char clipped(float value) {
    return (unsigned char)fminf(fmaxf(value + 0.5f, 0.0f), 255.0f);
}

// This stands in for a decoder.
struct Draw {
    DEVICE void operator()(Buffers b, int x, int y) const {
        b.nv12[y * b.pitch + x] = clipped(126 + 90 * sinf((x + 4 * b.frame) / 47.0f) * cosf(y / 31.0f) + (x * 7 + y * 13) % 9);
        if (y % 2 == 0) b.nv12[(HEIGHT + y / 2) * b.pitch + x] = clipped(x % 2 ? 60 + 136.0f * y / HEIGHT : 60 + 136.0f * x / WIDTH);
    }
};

// The video is BT.709, and these are the coefficients of BT.601.
struct Convert {
    DEVICE void operator()(Buffers b, int x, int y) const {
        const unsigned char* pair = b.nv12 + (HEIGHT + y / 2) * b.pitch + (x & ~1);
        float luma = 1.164f * (b.nv12[y * b.pitch + x] - 16), u = pair[0] - 128, v = pair[1] - 128;
        unsigned char* out = b.rgb + 3 * (y * WIDTH + x);
        out[0] = clipped(luma + 1.596f * v);
        out[1] = clipped(luma - 0.392f * u - 0.813f * v);
        out[2] = clipped(luma + 2.017f * u);
    }
};

#ifdef __CUDACC__
cudaStream_t stream;

template <typename Work>
__global__ void kernel(Work work, Buffers buffers) {
    work(buffers, blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
}

template <typename Work>
void each_pixel(Work work, Buffers buffers) {
    kernel<<<dim3(WIDTH / 32, HEIGHT / 8), dim3(32, 8), 0, stream>>>(work, buffers);
}

Buffers allocate() {
    Buffers buffers = {};
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMallocPitch(&buffers.nv12, &buffers.pitch, WIDTH, HEIGHT * 3 / 2);
    cudaMalloc(&buffers.rgb, 3 * WIDTH * HEIGHT);
    return buffers;
}
#else
void* stream;

template <typename Work>
void each_pixel(Work work, Buffers buffers) {
    for (int at = 0; at < WIDTH * HEIGHT; at++) work(buffers, at % WIDTH, at / WIDTH);
}

Buffers allocate() {
    return {new unsigned char[WIDTH * HEIGHT * 3 / 2], new unsigned char[3 * WIDTH * HEIGHT], WIDTH, 0};
}
#endif

void check(lumaplay_status status) {
    if (status == LUMAPLAY_OK) return;
    fprintf(stderr, "%s\n", lumaplay_last_error());
    exit(2);
}

int main(int count, char** arguments) {
    Buffers buffers = allocate();
    lumaplay_image nv12 = {.format = "nv12", .width = WIDTH, .height = HEIGHT,
                           .planes = {buffers.nv12, buffers.nv12 + HEIGHT * buffers.pitch},
                           .pitches = {buffers.pitch, buffers.pitch}, .matrix = "bt709", .range = "limited"};
    lumaplay_image rgb = {.format = "rgb24", .width = WIDTH, .height = HEIGHT, .planes = {buffers.rgb}};

    for (int frames = count > 1 ? atoi(arguments[1]) : 600; buffers.frame < frames; buffers.frame++) {
        each_pixel(Draw(), buffers);
        each_pixel(Convert(), buffers);
        check(lumaplay_show("nv12", &nv12, stream));
        check(lumaplay_show("rgb", &rgb, stream));
        std::this_thread::sleep_for(std::chrono::milliseconds(16));
    }

    lumaplay_diagnosis diagnosis = {};
    check(lumaplay_diagnose(&nv12, &rgb, stream, &diagnosis));
    puts(diagnosis.report);
    return diagnosis.verdict != LUMAPLAY_CORRECT;
}

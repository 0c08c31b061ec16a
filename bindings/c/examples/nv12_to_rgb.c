/* Converts a decoder's NV12 surface to RGB24 and to ARGB, in a context of the driver API.
 *
 *     ffmpeg -i clip.mp4 -frames:v 1 -pix_fmt nv12 -f rawvideo - | nv12_to_rgb 1920 1080 out.rgb out.argb
 *
 * The frame is laid out as cuvidMapVideoFrame gives it: rows a pitch apart, and chroma after the surface's last row.
 */
#include <lumaplay.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int is_met, const char *complaint) {
    if (is_met) return;
    fprintf(stderr, "%s\n", complaint ? complaint : lumaplay_last_error());
    exit(1);
}

#ifdef WITH_CUDA
#include <cuda.h>

static CUstream stream;

static void start(void) {
    CUcontext context;
#if CUDA_VERSION >= 13000
    require(!cuInit(0) && !cuCtxCreate(&context, NULL, 0, 0), "there is no GPU");
#else
    require(!cuInit(0) && !cuCtxCreate(&context, 0, 0), "there is no GPU");
#endif
    require(!cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "there is no stream");
}

static unsigned char *allocate(size_t bytes) {
    CUdeviceptr address = 0;
    cuMemAlloc(&address, bytes);
    return (unsigned char *)address;
}

static void copy(void *to, const void *from, size_t bytes) {
    require(!cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream) && !cuStreamSynchronize(stream), "a copy failed");
}
#else
static void *stream;
static void start(void) {}
#define allocate malloc
#define copy memcpy
#endif

int main(int count, char **arguments) {
    require(count == 5, "usage: nv12_to_rgb WIDTH HEIGHT OUT.rgb OUT.argb < FRAME.nv12");
    int width = atoi(arguments[1]), height = atoi(arguments[2]);
    require(width > 0 && height > 0 && width % 2 == 0 && height % 2 == 0, "the sides must be even");
    start();

    size_t pitch = (width + 255) / 256 * 256, surface_rows = (height + 15) / 16 * 16, pixels = (size_t)width * height;
    unsigned char *luma = allocate(pitch * surface_rows * 3 / 2), *out = allocate(4 * pixels), *host = malloc(4 * pixels);
    require(luma && out && host, "there is no memory");
    unsigned char *chroma = luma + pitch * surface_rows;
    for (int y = 0; y < height * 3 / 2; y++) {
        require(fread(host, width, 1, stdin) == 1, "the frame is too short");
        copy(y < height ? luma + y * pitch : chroma + (y - height) * pitch, host, width);
    }

    lumaplay_image nv12 = {.format = "nv12", .width = width, .height = height, .planes = {luma, chroma},
                           .pitches = {pitch, pitch}, .matrix = "bt709"};
    const char *formats[2] = {"rgb24", "argb"};
    for (int i = 0; i < 2; i++) {
        lumaplay_image rgb = {.format = formats[i], .width = width, .height = height, .planes = {out}};
        require(lumaplay_convert(&nv12, &rgb, stream) == LUMAPLAY_OK, NULL);

        copy(host, out, (3 + i) * pixels);
        FILE *file = fopen(arguments[3 + i], "wb");
        require(file && fwrite(host, 3 + i, pixels, file) == pixels && fclose(file) == 0, "the file was not written");
    }
    return 0;
}

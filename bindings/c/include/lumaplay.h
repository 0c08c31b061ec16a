/* lumaplay: exact YUV to RGB, a live window on your buffers, and a diagnosis of your own converter.
 *
 * Memory    The library sees for itself whether a picture is in host or GPU memory. It keeps no pointer of yours.
 * Streams   `stream` is a CUstream or a cudaStream_t, or null for the default stream. Work on GPU memory is queued on it,
 *           in the context that the memory belongs to, and the thread's current context is left as it was. Keep the memory
 *           until the stream has done that work. Work on host memory is done when the call returns.
 * Threads   Any thread may call any function. One lumaplay_video is for one thread at a time.
 * Errors    A function that fails returns a status other than LUMAPLAY_OK, and lumaplay_last_error() says why.
 * Structs   A field left zero has its default, so start each struct with an initialiser. New fields take the place of
 *           `reserved`, and a program that has been built keeps working with a later library.
 */
#ifndef LUMAPLAY_H
#define LUMAPLAY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lumaplay_status {
    LUMAPLAY_OK = 0,
    LUMAPLAY_INVALID = 1,  /* An argument makes no sense: a null pointer, a short pitch, an unknown format. */
    LUMAPLAY_INPUT = 2,    /* The file cannot be used, or has no such frame. */
    LUMAPLAY_IO = 3,       /* The system refused to read, or had no memory to share. */
    LUMAPLAY_GPU = 4,      /* CUDA or NVDEC is missing or failed. */
    LUMAPLAY_DISPLAY = 5,  /* The viewer did not start. */
    LUMAPLAY_INTERNAL = 6  /* A bug in lumaplay. Please report it. */
} lumaplay_status;

/* One line about this thread's last failure. It is never null, and lasts until the thread's next failure. */
const char *lumaplay_last_error(void);

/* The library's version, such as "0.1.0". */
const char *lumaplay_version(void);

/* Describes a picture in your memory. */
typedef struct lumaplay_image {
    /* FFmpeg's name or a fourcc, such as "nv12", "p010", "rgb24" or "argb". "rgbp" is planar, and "rgbpf16le" and
     * "rgbpf32le" are planar floats. */
    const char *format;
    int width, height;
    /* Every plane of the format, in its order. Those of an output are written. */
    const void *planes[4];
    /* The bytes from one row to the next. Zero means no padding. */
    size_t pitches[4];

    /* What a source's samples mean, in the words of the command line. */
    const char *matrix;    /* "bt601", "bt709", "bt2020"... By default BT.709 from 1280 wide or 577 high, else BT.601. */
    const char *range;     /* "limited" or "full". YUV is limited by default. */
    const char *siting;    /* "left" by default; "center", "topleft"... */
    const char *chroma;    /* "bilinear" by default, or "nearest". */
    const char *transfer;  /* "pq" and "hlg" are tone mapped to SDR. */
    const char *primaries; /* "bt2020" and "p3" are mapped to BT.709. */
    int interlaced;        /* Whether the rows are two fields, each with its own chroma. */

    /* How an output is made. It is resized if it is not of the source's size. */
    const char *fit;    /* "stretch" by default, "crop" or "letterbox". */
    const char *filter; /* "bilinear" by default, "bicubic", "lanczos" or "nearest". */
    float fill;         /* The grey of a letterbox's bars, from 0 to 1. */
    float mean[3];      /* Floats run from 0 to 1, and then become (x - mean) / std, channel by channel. */
    float std[3];       /* Three zeros stand for three ones. */

    uint64_t reserved[16];
} lumaplay_image;

/* Converts `source`, in any format, into `output`, in an RGB one. The two must not overlap. If both are on the GPU, it
 * queues one kernel and returns. The first call for a context or a size also loads kernels and tables. CUDA and the CPU
 * give the same bytes. */
lumaplay_status lumaplay_convert(const lumaplay_image *source, const lumaplay_image *output, void *stream);

/* Shows the picture in a window of the lumaplay program, or gives it to whatever reads the input live:NAME. A name is one
 * line of up to 80 bytes. GPU memory is copied on `stream` and never touches the host.
 *
 * The first call for a name starts a viewer if nothing is reading it, and waits for that. No other call waits for a
 * viewer: if it is slow, the newest picture wins. In the environment, LUMAPLAY_SHOW=quiet starts none, LUMAPLAY_SHOW=off
 * makes the call do nothing, and LUMAPLAY_VIEWER names the program if it is not on PATH. */
lumaplay_status lumaplay_show(const char *name, const lumaplay_image *image, void *stream);

typedef enum lumaplay_verdict {
    LUMAPLAY_CORRECT = 1,    /* It is right, within the tolerance. */
    LUMAPLAY_DEPENDS = 2,    /* It would be right with another matrix or range than was guessed. Set them. */
    LUMAPLAY_WRONG = 3,      /* The report names the fault. */
    LUMAPLAY_UNEXPLAINED = 4 /* No known mistake comes near it. */
} lumaplay_verdict;

typedef struct lumaplay_diagnosis {
    /* You may set this: how many codes a correct conversion may be off. Zero stands for 3. */
    int tolerance;
    /* The library sets the rest. The texts last until this thread's next lumaplay_diagnose. */
    lumaplay_verdict verdict;
    const char *headline; /* One line. */
    const char *report;   /* The findings, their cures and the right formula. */
    const char *json;     /* The fields of `lumaplay diagnose --json`. */
    uint64_t reserved[8];
} lumaplay_diagnosis;

/* Says how `rgb` was made from `source`, which is YUV of the same size. It waits for `stream`, and works on the host. A
 * wrong conversion is no failure: see `diagnosis->verdict`. */
lumaplay_status lumaplay_diagnose(const lumaplay_image *source, const lumaplay_image *rgb, void *stream,
                                  lumaplay_diagnosis *diagnosis);

/* An open file. In a library that was built without FFmpeg, opening one fails with LUMAPLAY_INVALID. */
typedef struct lumaplay_video lumaplay_video;

/* Opens whatever the lumaplay program does. `options` is null, or names and values in turn with a null after them:
 * {"decoder", "software", "matrix", "bt709", NULL}. The names are the command line's, with _ for -. With "rotate" set to
 * "false", frames come as they are stored and not upright. On a failure, `*video` is null. */
lumaplay_status lumaplay_video_open(const char *path, const char *const *options, lumaplay_video **video);

/* Joins the video's threads and frees it. Null is allowed. */
void lumaplay_video_close(lumaplay_video *video);

typedef struct lumaplay_video_info {
    int width, height; /* Of the first frame, once it is turned. */
    int64_t frames;
    double fps, duration;
    uint64_t reserved[8];
} lumaplay_video_info;

/* The count of frames is exact, so this waits until the whole file has been scanned. */
lumaplay_status lumaplay_video_get_info(lumaplay_video *video, lumaplay_video_info *info);

typedef struct lumaplay_frame_info {
    double time; /* In seconds from the start. */
    int damaged; /* The decoder made some of the picture up, or predicted it from such a picture. */
    uint64_t reserved[8];
} lumaplay_frame_info;

/* Writes frame `number`, from 0, into `output` as lumaplay_convert does. A frame is the same whichever were read before
 * it, and reading in order is quickest. It waits for the decoder, and not for `stream`. `info` may be null. */
lumaplay_status lumaplay_video_read(lumaplay_video *video, int64_t number, const lumaplay_image *output, void *stream,
                                    lumaplay_frame_info *info);

#ifdef __cplusplus
}
#endif
#endif

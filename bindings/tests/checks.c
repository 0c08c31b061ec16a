/* Calls every function of the header, rightly and wrongly: checks CLIP OUT.bin. OUT gets frame 7 as 32x18 planar floats. */
#include <assert.h>
#include <lumaplay.h>
#include <stdio.h>
#include <string.h>

#define FAILS(status, words, call) assert((call) == LUMAPLAY_##status && strstr(lumaplay_last_error(), words))
#define WITH(image, change) (copy = image, copy.change, &copy)

/* These may never change, or built programs would break. */
_Static_assert(sizeof(lumaplay_image) == 312, "");
_Static_assert(sizeof(lumaplay_diagnosis) == 96 && sizeof(lumaplay_video_info) == 96 && sizeof(lumaplay_frame_info) == 80, "");

int main(int count, char **arguments) {
    assert(count == 3 && *lumaplay_version() && !*lumaplay_last_error());
    unsigned char luma[2][8] = {{63, 63, 63, 63}, {63, 63, 63, 63}}, chroma[4] = {102, 240, 102, 240}, out[2][20];
    lumaplay_image nv12 = {.format = "nv12", .width = 4, .height = 2, .planes = {luma, chroma}, .pitches = {8}, .matrix = "bt709"};
    lumaplay_image argb = {.format = "argb", .width = 4, .height = 2, .planes = {out}, .pitches = {20}}, copy;
    memset(out, 7, sizeof out);
    assert(lumaplay_convert(&nv12, &argb, NULL) == LUMAPLAY_OK);
    /* This is the red of BT.709's colour bars, and the padding after it. */
    assert(!memcmp(out[1] + 12, "\xff\xff\x01\x00\7\7\7\7", 8) && out[0][16] == 7);

    FAILS(INVALID, "source is null", lumaplay_convert(NULL, &argb, NULL));
    FAILS(INVALID, "output is null", lumaplay_convert(&nv12, NULL, NULL));
    FAILS(INVALID, "format is null", lumaplay_convert(WITH(nv12, format = NULL), &argb, NULL));
    FAILS(INVALID, "nv13", lumaplay_convert(WITH(nv12, format = "nv13"), &argb, NULL));
    FAILS(INVALID, "UTF-8", lumaplay_convert(WITH(nv12, format = "\xff"), &argb, NULL));
    FAILS(INVALID, "plane 1", lumaplay_convert(WITH(nv12, planes[1] = NULL), &argb, NULL));
    FAILS(INVALID, "3", lumaplay_convert(WITH(nv12, pitches[0] = 3), &argb, NULL));
    FAILS(INVALID, "", lumaplay_convert(WITH(nv12, pitches[0] = -8), &argb, NULL));
    FAILS(INVALID, "15", lumaplay_convert(&nv12, WITH(argb, pitches[0] = 15), NULL));
    FAILS(INVALID, "negative", lumaplay_convert(WITH(nv12, width = -4), &argb, NULL));
    FAILS(INVALID, "", lumaplay_convert(WITH(nv12, height = 0), &argb, NULL));
    FAILS(INVALID, "one of", lumaplay_convert(WITH(nv12, range = "tv!"), &argb, NULL));
    FAILS(INVALID, "reserved", lumaplay_convert(WITH(nv12, reserved[15] = 1), &argb, NULL));
    FAILS(INVALID, "not an output", lumaplay_convert(&argb, &nv12, NULL));
    FAILS(INVALID, "name is null", lumaplay_show(NULL, &nv12, NULL));
    FAILS(INVALID, "image is null", lumaplay_show("a", NULL, NULL));
    assert(lumaplay_show("nobody reads this", &nv12, NULL) == LUMAPLAY_OK);

    lumaplay_diagnosis diagnosis = {0};
    FAILS(INVALID, "diagnosis is null", lumaplay_diagnose(&nv12, &argb, NULL, NULL));
    FAILS(INVALID, "not RGB", lumaplay_diagnose(&argb, &nv12, NULL, &diagnosis));
    assert(lumaplay_diagnose(&nv12, &argb, NULL, &diagnosis) == LUMAPLAY_OK && diagnosis.verdict == LUMAPLAY_CORRECT);
    assert(strstr(diagnosis.report, diagnosis.headline) && strstr(diagnosis.json, "\"correct\""));

    lumaplay_video *video = (lumaplay_video *)out;
    FAILS(INPUT, "no such file", lumaplay_video_open("missing.mp4", NULL, &video));
    assert(video == NULL);
    FAILS(INVALID, "path is null", lumaplay_video_open(NULL, NULL, &video));
    FAILS(INVALID, "value is null", lumaplay_video_open(arguments[1], (const char *[]){"chroma", NULL}, &video));
    assert(lumaplay_video_open(arguments[1], (const char *[]){"chroma", "nearest", NULL}, &video) == LUMAPLAY_OK);
    lumaplay_video_info info = {0};
    assert(lumaplay_video_get_info(video, &info) == LUMAPLAY_OK);
    assert(info.width == 320 && info.height == 180 && info.frames == 60 && info.fps == 30 && info.duration == 2);
    float planes[3][18][32];
    lumaplay_image tensor = {.format = "rgbpf32le", .width = 32, .height = 18, .planes = {planes[0], planes[1], planes[2]},
                             .filter = "bicubic", .mean = {0.5f, 0.25f, 0}};
    lumaplay_frame_info frame = {0};
    FAILS(INPUT, "no frame 60", lumaplay_video_read(video, 60, &tensor, NULL, NULL));
    FAILS(INVALID, "video is null", lumaplay_video_read(NULL, 0, &tensor, NULL, NULL));
    assert(lumaplay_video_read(video, 15, &tensor, NULL, &frame) == LUMAPLAY_OK && frame.time == 0.5 && !frame.damaged);
    assert(lumaplay_video_read(video, 7, &tensor, NULL, NULL) == LUMAPLAY_OK);
    lumaplay_video_close(video);
    lumaplay_video_close(NULL);
    return fwrite(planes, sizeof planes, 1, fopen(arguments[2], "wb")) != 1;
}

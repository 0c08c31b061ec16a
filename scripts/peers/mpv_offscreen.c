// Drives mpv's own NVDEC and OpenGL path as `lumaplay --headless` drives ours: on an EGL device, at the video's size.
// usage: mpv_offscreen untimed|timed|seek FILE WIDTH HEIGHT    Prints one JSON object.
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <mpv/render_gl.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WARM_FRAME = 20, SEEKS = 15 };

typedef struct {
    mpv_handle *core;
    mpv_render_context *renderer;
    mpv_opengl_fbo target;
    sem_t woken;
    int is_timed, drawn, uses_nvdec;
    double first_ms, warm_ms, last_ms;
} Player;

static void require(int holds, const char *failure) {
    if (holds) return;
    fprintf(stderr, "mpv_offscreen: %s\n", failure);
    _Exit(2);
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void wake(void *woken) { sem_post(woken); }

static void *find_function(void *context, const char *name) {
    (void)context;
    return (void *)eglGetProcAddress(name);
}

static mpv_opengl_fbo make_target(int width, int height) {
    PFNEGLQUERYDEVICESEXTPROC list_devices = find_function(NULL, "eglQueryDevicesEXT");
    EGLDeviceEXT device;
    EGLint count = 0;
    require(list_devices && list_devices(1, &device, &count) && count, "no EGL device");
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    require(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API), "EGL would not start");
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    require(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context), "no OpenGL context");

    GLuint pixels, framebuffer;
    glCreateRenderbuffers(1, &pixels);
    glNamedRenderbufferStorage(pixels, GL_RGBA8, width, height);
    glCreateFramebuffers(1, &framebuffer);
    glNamedFramebufferRenderbuffer(framebuffer, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, pixels);
    return (mpv_opengl_fbo){.fbo = (int)framebuffer, .w = width, .h = height};
}

static void start(Player *player, int is_paused) {
    // The cheapest rendering that still interpolates chroma, with no scripts to load.
    const char *settings[][2] = {
        {"vo", "libmpv"}, {"hwdec", "nvdec"}, {"gpu-hwdec-interop", "cuda"}, {"audio", "no"},
        {"scale", "bilinear"}, {"cscale", "bilinear"}, {"dither-depth", "no"}, {"framedrop", "no"},
        {"ytdl", "no"}, {"load-stats-overlay", "no"}, {"load-osd-console", "no"}, {"load-auto-profiles", "no"},
        {"untimed", player->is_timed ? "no" : "yes"}, {"pause", is_paused ? "yes" : "no"},
    };
    player->core = mpv_create();
    for (size_t at = 0; at < sizeof settings / sizeof *settings; at++)
        mpv_set_option_string(player->core, settings[at][0], settings[at][1]);
    require(mpv_initialize(player->core) >= 0, "mpv would not start");

    mpv_render_param parameters[] = {
        {MPV_RENDER_PARAM_API_TYPE, MPV_RENDER_API_TYPE_OPENGL},
        {MPV_RENDER_PARAM_OPENGL_INIT_PARAMS, &(mpv_opengl_init_params){.get_proc_address = find_function}},
        {MPV_RENDER_PARAM_ADVANCED_CONTROL, &(int){1}},
        {0},
    };
    require(mpv_render_context_create(&player->renderer, player->core, parameters) >= 0, "mpv's renderer failed");
    // Sleeping until called, so that no polling counts against mpv's CPU time.
    sem_init(&player->woken, 0, 0);
    mpv_set_wakeup_callback(player->core, wake, &player->woken);
    mpv_render_context_set_update_callback(player->renderer, wake, &player->woken);
    mpv_observe_property(player->core, 0, "hwdec-current", MPV_FORMAT_STRING);
}

static void draw(Player *player) {
    mpv_render_param parameters[] = {
        {MPV_RENDER_PARAM_OPENGL_FBO, &player->target},
        {MPV_RENDER_PARAM_BLOCK_FOR_TARGET_TIME, &player->is_timed},
        {0},
    };
    mpv_render_context_render(player->renderer, parameters);
    glFlush();
    player->last_ms = now_ms();
    player->drawn++;
    if (player->drawn == 1) player->first_ms = player->last_ms;
    if (player->drawn == WARM_FRAME) player->warm_ms = player->last_ms;
}

// Gives a command and draws until `awaited` comes. Returns the milliseconds that this took.
static double perform(Player *player, const char **command, mpv_event_id awaited) {
    double asked = now_ms();
    mpv_command_async(player->core, 0, command);
    for (;;) {
        if (mpv_render_context_update(player->renderer) & MPV_RENDER_UPDATE_FRAME) draw(player);
        mpv_event *event = mpv_wait_event(player->core, 0);
        if (event->event_id == awaited) return now_ms() - asked;
        require(event->event_id != MPV_EVENT_END_FILE, "the file ended early");
        if (event->event_id == MPV_EVENT_NONE) sem_wait(&player->woken);
        if (event->event_id != MPV_EVENT_PROPERTY_CHANGE) continue;
        mpv_event_property *decoder = event->data;
        if (decoder->format == MPV_FORMAT_STRING) player->uses_nvdec |= !strcmp(*(char **)decoder->data, "nvdec");
    }
}

// The positions are those of `lumaplay bench`.
static void print_seeks(Player *player) {
    printf("\"seeks_and_steps_ms\": [");
    for (int seek = 0; seek < SEEKS; seek++) {
        char percent[32];
        snprintf(percent, sizeof percent, "%f", (seek * 7 % SEEKS + 0.5) * 100 / SEEKS);
        const char *jump[] = {"seek", percent, "absolute-percent+exact", NULL}, *step[] = {"frame-back-step", NULL};
        printf("%s[%f, ", seek ? ", " : "", perform(player, jump, MPV_EVENT_PLAYBACK_RESTART));
        printf("%f]", perform(player, step, MPV_EVENT_PLAYBACK_RESTART));
    }
    printf("]");
}

int main(int count, char **arguments) {
    // As in lumaplay, the time spent loading libraries counts.
    double launched = now_ms() - clock() * 1e3 / CLOCKS_PER_SEC;
    require(count == 5, "usage: mpv_offscreen untimed|timed|seek FILE WIDTH HEIGHT");
    int seeks = !strcmp(arguments[1], "seek");
    static Player player;
    player.is_timed = !strcmp(arguments[1], "timed");
    player.target = make_target(atoi(arguments[3]), atoi(arguments[4]));
    start(&player, seeks);
    perform(&player, (const char *[]){"loadfile", arguments[2], NULL}, seeks ? MPV_EVENT_PLAYBACK_RESTART : MPV_EVENT_END_FILE);

    printf("{");
    if (seeks) print_seeks(&player);
    else printf("\"fps\": %f", (player.drawn - WARM_FRAME) * 1e3 / (player.last_ms - player.warm_ms));
    require(player.uses_nvdec, "mpv did not decode on NVDEC");
    printf(", \"first_frame_ms\": %f}\n", player.first_ms - launched);
    fflush(stdout);
    _Exit(0);
}

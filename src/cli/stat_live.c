/* `sweat stat` on this machine: samples, records and prints. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/stat.h"
#include "model/codec.h"
#include "model/recording.h"
#include "sources/sampler.h"

/* The first line waits this long for the driver to start, so as not to be blank. */
#define START_WAIT_MS (5 * SECOND_MS)

struct live {
    const struct stat_request *request;
    struct display display;
    char host[NAME_SIZE];
    bool is_quiet;
    bool has_read_gpus;
    struct error gpu_failure; /* the driver's last; empty for none */
    char *path;               /* of the recording; NULL for none */
    int fd;
    struct sampler *sampler;
    struct stat_printer printer;
};

/* In a folder, a recording is named as collectl's are. */
static int open_recording(struct live *live, const char *place, struct error *err)
{
    struct stat status;

    if (stat(place, &status) == 0 && S_ISDIR(status.st_mode)) {
        live->path = xasprintf("%s%s%s-%s.swf", place, place[strlen(place) - 1] == '/' ? "" : "/",
                               live->host,
                               clock_time_label(clock_now_ms() / SECOND_MS, "%Y%m%d-%H%M%S").text);
        log_line("recording to %s", live->path);
    } else if (*place && place[strlen(place) - 1] == '/') {
        return error_set(err, "cannot record into the folder %s: %s", place, strerror(errno));
    } else {
        live->path = xstrdup(place);
    }
    live->fd = recording_open_to_write(live->path, err);
    if (live->fd >= 0 && text_equal(live->display.style, "plot"))
        log_line("the recording is binary, even with -P; for plot text: sweat stat -p %s -P > FILE",
                 live->path);
    return live->fd < 0 ? -1 : 0;
}

static struct sampler *open_sampler(const struct live *live, const struct settings *settings,
                                    struct error *err)
{
    const struct display *display = &live->display;
    const char *letters =
        live->path || text_equal(display->style, "json") ? display->recorded : display->shown;
    struct buf sources = { 0 };
    struct buf detailed = { 0 };
    struct sampler *sampler;

    for (const struct stat_section *section = stat_sections; section->letter; section++) {
        if (stat_has_either(letters, section))
            buf_join(&sources, ",", section->sources);
        if (stat_has_detail(letters, section))
            buf_join(&detailed, ",", section->sources);
    }
    sampler =
        sampler_open(&(struct sampler_plan){ .settings = &settings->agent,
                                             .sources = buf_text(&sources),
                                             .detailed = buf_text(&detailed),
                                             .interval_ms = live->request->interval_ms,
                                             .gpu_interval_ms = live->request->gpu_interval_ms },
                     err);
    buf_free(&sources);
    buf_free(&detailed);
    return sampler;
}

/* Whether the run is in vain without them. */
static bool needs_gpus(const struct live *live)
{
    return *live->request->imported || !live->display.shown[strspn(live->display.shown, "gG")];
}

/* The frame is printed as it was encoded, rounding and all. */
static int take_frame(struct live *live, struct frame *frame, struct error *err)
{
    const struct health *nvml = frame_health(frame, "nvml");
    struct buf bytes = { 0 };
    int result = 0;

    if (nvml && nvml->status == HEALTH_ABSENT && needs_gpus(live))
        return error_set(err, "there are no GPUs to show: %s", nvml->message);
    if (nvml && nvml->status == HEALTH_FAILED)
        error_format(&live->gpu_failure, "%s", nvml->message);
    vec_each (sample, &frame->samples)
        live->has_read_gpus |= sample->subject >= 0 && sample->metric != METRIC_GPU_LOST;
    text_copy(frame->node, sizeof(frame->node), live->host);
    frame->display = live->display;
    codec_encode(&bytes, frame);
    if (live->path && file_write_all(live->fd, bytes.data, bytes.length) < 0)
        result =
            error_set(err, "cannot write %s: %s; it plays up to here", live->path, strerror(errno));
    else if (!live->is_quiet)
        result = codec_decode(bytes.data, bytes.length, frame, err);
    if (result == 0 && !live->is_quiet)
        stat_print(&live->printer, frame);
    buf_free(&bytes);
    return result;
}

static int sample(struct live *live, int stop_flag, struct error *err)
{
    const int64_t stream = (int64_t)(number_random() >> 1);
    const int64_t patience_ms = clock_steady_ms() + START_WAIT_MS;
    struct frame frame = { 0 };
    int64_t sequence = 0;
    int result = 0;

    while (result == 0 && (!live->request->count || sequence < live->request->count) &&
           !ferror(stdout) && sampler_next(live->sampler, stop_flag, &frame)) {
        if (!sequence && sampler_is_starting(live->sampler) &&
            clock_steady_ms() + live->request->interval_ms < patience_ms)
            continue;
        frame.stream = stream;
        frame.sequence = sequence++;
        result = take_frame(live, &frame, err);
    }
    frame_free(&frame);
    if (result == 0 && needs_gpus(live) && !live->has_read_gpus && *live->gpu_failure.message &&
        !flag_wait(stop_flag, 0))
        return error_set(err, "no GPU could be read: %s", live->gpu_failure.message);
    return result;
}

int stat_run_live(const struct options *options, const struct stat_request *request)
{
    const char *place = options_get(options, "filename");
    const int stop_flag = flag_create_for_signals_or_hangup();
    struct live live = { request, .is_quiet = options_get(options, "quiet"), .fd = -1 };
    struct error err;
    int result;

    /* As with any filter, `| head` ends it. */
    signal(SIGPIPE, SIG_DFL);
    stat_apply_request(request, &live.display);
    sampler_name_host(live.host);
    if (*options->settings.agent.node || !name_is_valid(live.host))
        text_copy(live.host, sizeof(live.host),
                  name_is_valid(options->settings.agent.node) ? options->settings.agent.node
                                                              : "localhost");
    result = place ? open_recording(&live, place, &err) : 0;
    if (result == 0) {
        live.sampler = open_sampler(&live, &options->settings, &err);
        result = live.sampler ? sample(&live, stop_flag, &err) : -1;
    }
    /* NFS may tell of a full disk only now. */
    if (live.fd >= 0 && close(live.fd) < 0 && result == 0)
        result = error_set(&err, "cannot write %s: %s", live.path, strerror(errno));
    if (result < 0)
        log_line("%s", err.message);
    sampler_close(live.sampler);
    stat_printer_free(&live.printer);
    free(live.path);
    close(stop_flag);
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

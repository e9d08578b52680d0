/* Profiling counters from DCGM, for the GPUs to which NVML gives none. This is the sampler's side.
 * The child starts once NVML has shown such a GPU. It follows the engine through its restarts, and
 * is replaced only if it hangs or dies. */
#include <math.h>

#include "base/text.h"
#include "sources/driver.h"

#define RETRY_MS MINUTE_MS
#define START_WAIT_MS (3 * SECOND_MS)

struct dcgm {
    struct driver driver;
    int64_t heard_ms;
    bool is_punctual; /* it was heard during the last frame */
    bool is_starting;
    enum health_status health; /* as of the last frame in which GPUs were read */
    struct error trouble;
};

static void *dcgm_open(const struct source_config *config)
{
    struct dcgm *dcgm = xcalloc(1, sizeof(*dcgm));

    dcgm->driver = (struct driver){ DCGM_CHILD_NAME, .config = config };
    dcgm->is_starting = config->gpu_beat.interval_ms == config->beat.interval_ms;
    return dcgm;
}

static void dcgm_close(void *state)
{
    struct dcgm *dcgm = state;

    driver_free(&dcgm->driver);
    free(dcgm);
}

static bool is_same_instance(const struct gpu *a, const struct gpu *b)
{
    return a->slice && b->slice && a->instance == b->instance && text_equal(a->parent, b->parent);
}

/* Its position in what the child said, or -1. Slices that share an instance have no counters. */
static int find_counters(const struct frame *frame, const struct gpu *gpu, const struct frame *said)
{
    vec_each (other, &frame->gpus) {
        if (other != gpu && is_same_instance(gpu, other))
            return -1;
    }
    vec_each (other, &said->gpus) {
        if (is_same_instance(gpu, other))
            return (int)(other - said->gpus.items);
    }
    return frame_find_gpu(said, gpu->uuid);
}

/* Returns whether anything was added. */
static bool add_counters(struct frame *frame, const struct frame *said)
{
    const size_t before = frame->samples.count;

    for (int subject = 0; subject < (int)frame->gpus.count; subject++) {
        const struct gpu *gpu = &frame->gpus.items[subject];
        const int theirs = find_counters(frame, gpu, said);
        struct points points;

        if (theirs < 0 || gpu->gpm == GPM_WORKS || frame_value(frame, subject, METRIC_GPU_LOST) > 0)
            continue;
        frame_get_points(said, theirs, &points);
        metric_each (metric) {
            if (points.of[metric].covered_ms > 0 &&
                (!gpu_has_metric(gpu, metric) || !isnan(frame_value(frame, subject, metric))))
                points.of[metric] = (struct point){ 0 };
        }
        frame_add_points(frame, subject, &points);
    }
    return frame->samples.count > before;
}

static bool is_needed(const struct frame *frame)
{
    vec_each (gpu, &frame->gpus) {
        if (gpu->gpm != GPM_WORKS)
            return true;
    }
    return false;
}

static enum health_status take_messages(struct dcgm *dcgm, struct frame *frame, struct error *err)
{
    struct driver *driver = &dcgm->driver;
    int64_t wait_ms =
        dcgm->is_punctual ? clock_steady_ms() + beat_grace_ms(driver->config->beat) : 0;
    const bool had_answered = driver->has_answered;
    struct message message;
    bool added = false;

    error_format(err, "waiting for nv-hostengine");
    for (dcgm->is_punctual = false; driver_receive(driver, wait_ms, &message);) {
        dcgm->is_punctual = true;
        if (message.frame_end_ms != frame_span(frame).to_ms)
            continue;
        wait_ms = 0;
        added = add_counters(frame, &driver->frame);
        dcgm->is_starting &= !added && !message.status;
        error_format(err, "%s",
                     added || message.status ? message.note
                                             : "its counters are blank, as while a profiler runs");
    }
    if (dcgm->is_punctual || !had_answered)
        dcgm->heard_ms = clock_steady_ms();
    if (driver->greeting.status)
        error_format(err, "%s", driver->greeting.note);
    if (driver_is_overdue(driver, dcgm->heard_ms))
        error_format(err, "nv-hostengine hangs");
    return !added ? HEALTH_FAILED : *err->message ? HEALTH_DEGRADED : HEALTH_OK;
}

static enum health_status read_frame(struct dcgm *dcgm, struct frame *frame, struct error *err)
{
    struct driver *driver = &dcgm->driver;
    enum health_status health;

    /* The two ways to the same counters can disturb each other. */
    if (!is_needed(frame)) {
        driver_stop(driver);
        error_format(err, frame->gpus.count ? "not needed: NVML has the counters of every GPU"
                                            : "no GPU");
        return HEALTH_ABSENT;
    }
    if (!driver->started_ms)
        driver_start(driver);
    health = take_messages(dcgm, frame, err);
    dcgm->is_starting &= driver->child && clock_steady_ms() - driver->started_ms < START_WAIT_MS;
    if (health == HEALTH_OK)
        driver->retry_ms = 0;
    else if (!driver->child || driver_hangs_at_start(driver) ||
             driver_is_overdue(driver, dcgm->heard_ms))
        driver_replace_if_due(driver, RETRY_MS);
    return health;
}

static enum health_status dcgm_sample(void *state, struct frame *frame, struct error *err)
{
    struct dcgm *dcgm = state;

    if (driver_is_due(&dcgm->driver, frame))
        dcgm->health = read_frame(dcgm, frame, &dcgm->trouble);
    *err = dcgm->trouble;
    return dcgm->health;
}

static bool dcgm_is_starting(const void *state)
{
    const struct dcgm *dcgm = state;

    return dcgm->is_starting && dcgm->driver.child;
}

const struct source_ops dcgm_source = {
    .name = "dcgm",
    .open = dcgm_open,
    .sample = dcgm_sample,
    .is_starting = dcgm_is_starting,
    .close = dcgm_close,
};

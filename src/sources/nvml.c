/* GPUs, through NVML. This is the sampler's side: it never calls the driver. It takes what the
 * child process has sent, and replaces the child when that is stuck, dead or failing. */
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "nvidia/nvml_api.h"
#include "sources/driver.h"

/* The longest waits between new children, by what there is to gain. Starting the driver costs the
 * healthy GPUs a few readings, so a fault of one GPU is retried more slowly than a fault of all. */
#define RETRY_FAILED_MS (30 * SECOND_MS)
#define RETRY_DEGRADED_MS (5 * MINUTE_MS)
#define RETRY_ABSENT_MS (10 * MINUTE_MS)

struct nvml {
    struct driver driver;
    struct {
        VEC_MEMBERS(struct gpu);
    } known; /* every card seen so far, so that one that goes is missed; and their last slices */
    int64_t greeted_ms;              /* when this child's first message was taken */
    int64_t heard_ms[NVML_MAX_GPUS]; /* likewise for each GPU's last */
    size_t punctual;                 /* how many GPUs were heard during the last frame */
    struct {
        struct message message;
        struct frame frame;
    } first[NVML_MAX_GPUS]; /* each GPU's first readings, until the rest come */
    bool is_starting;
    enum health_status health; /* as of the last frame in which GPUs were read */
    struct error trouble;
};

/* What one frame's messages amount to. */
struct round {
    bool heard[NVML_MAX_GPUS]; /* if only too late */
    size_t answered;           /* cards that said anything of this frame */
    size_t readable;           /* ... and gave readings */
    size_t settled;            /* ... and are either identified or lost */
    bool lacks_slices;         /* a card may have more than it named */
    bool overdue;
    bool has_core_fault; /* one that a new child may mend */
    struct error faults;
};

static void *nvml_open(const struct source_config *config)
{
    struct nvml *nvml = xcalloc(1, sizeof(*nvml));

    nvml->driver = (struct driver){ NVML_CHILD_NAME, .config = config };
    nvml->is_starting = true;
    driver_start(&nvml->driver);
    return nvml;
}

static void nvml_close(void *state)
{
    struct nvml *nvml = state;

    driver_free(&nvml->driver);
    for (size_t i = 0; i < NVML_MAX_GPUS; i++)
        frame_free(&nvml->first[i].frame);
    vec_free(&nvml->known);
    free(nvml);
}

/* If a card has named all of its slices, those that are gone were taken down on purpose, and are
 * not lost. */
static void remember(struct nvml *nvml, const struct frame *said, bool is_complete)
{
    const char *card = said->gpus.items[0].uuid;
    size_t kept = 0;

    vec_each (known, &nvml->known) {
        if (frame_find_gpu(said, known->uuid) < 0 &&
            !(is_complete && text_equal(known->parent, card)))
            nvml->known.items[kept++] = *known;
    }
    nvml->known.count = kept;
    for (size_t i = 0; i < said->gpus.count && nvml->known.count < NODE_MAX_GPUS; i++)
        *vec_push(&nvml->known) = said->gpus.items[i];
}

static void note_fault(struct round *round, uint32_t number, const char *what, int status)
{
    source_fault(&round->faults, "GPU %u: %s%s (NVML error %d)", number, what,
                 nvml_status_text(status), status);
}

static void note_faults(const struct message *message, struct round *round)
{
    round->has_core_fault |= message->status != NVML_SUCCESS;
    if (message->status != NVML_SUCCESS)
        note_fault(round, message->number, "", message->status);
    else if (message->slices_status != NVML_SUCCESS)
        note_fault(round, message->number, "cannot list its MIG slices: ", message->slices_status);
    else if (message->kind == MESSAGE_FIRST_READINGS)
        source_fault(&round->faults, "GPU %u: the driver is too slow for some readings",
                     message->number);
    else if (message->lesser_status != NVML_SUCCESS)
        note_fault(round, message->number, "some readings fail: ", message->lesser_status);
}

static void take_card(struct nvml *nvml, const struct message *message, struct frame *said,
                      struct frame *frame, struct round *round)
{
    const bool lost = nvml_means_lost(message->status);
    bool has_all_slices;

    round->answered++;
    round->settled += lost || said->gpus.count;
    note_faults(message, round);
    if (!said->gpus.count)
        return;
    has_all_slices = message->kind == MESSAGE_READINGS && message->slices_status == NVML_SUCCESS;
    round->lacks_slices |= !lost && !has_all_slices;
    remember(nvml, said, !lost && has_all_slices);
    /* What a GPU said on its way down is not to be trusted. */
    if (lost)
        said->samples.count = said->processes.count = 0;
    round->readable += said->samples.count > 0;
    vec_each (known, &nvml->known) {
        if (lost && text_equal(known->parent, said->gpus.items[0].uuid) &&
            frame_find_gpu(said, known->uuid) < 0)
            *vec_push(&said->gpus) = *known;
    }
    for (size_t i = 0, had = said->samples.count; (lost || had) && i < said->gpus.count; i++) {
        if (gpu_has_metric(&said->gpus.items[i], METRIC_GPU_LOST))
            frame_add_value(said, (int)i, METRIC_GPU_LOST, lost);
    }
    frame_merge(frame, said);
}

static void take_readings(struct nvml *nvml, const struct message *message, struct frame *frame,
                          struct round *round)
{
    struct frame *said = &nvml->driver.frame;

    nvml->first[message->number].message = *message;
    if (message->kind == MESSAGE_READINGS) {
        take_card(nvml, message, said, frame, round);
    } else {
        const struct frame spare = nvml->first[message->number].frame;

        nvml->first[message->number].frame = *said;
        *said = spare;
    }
}

/* GPUs that have been keeping up are waited for a moment, in case their calls were slow. */
static void take_messages(struct nvml *nvml, struct frame *frame, struct round *round)
{
    struct driver *driver = &nvml->driver;
    const int64_t grace_ms = clock_steady_ms() + beat_grace_ms(driver->config->beat);
    const int64_t end_ms = frame_span(frame).to_ms;
    struct message message;

    while (driver_receive(driver, round->answered < nvml->punctual ? grace_ms : 0, &message)) {
        if (message.kind == MESSAGE_EVENTS) {
            frame_merge(frame, &driver->frame);
        } else if (message.number < NVML_MAX_GPUS) {
            nvml->heard_ms[message.number] = clock_steady_ms();
            round->heard[message.number] = true;
            if (message.frame_end_ms == end_ms)
                take_readings(nvml, &message, frame, round);
        }
    }
    if (driver->has_answered && nvml->greeted_ms < driver->started_ms)
        nvml->greeted_ms = clock_steady_ms();
    nvml->punctual = 0;
    for (uint32_t i = 0; i < driver->greeting.number; i++) {
        const struct message *last = &nvml->first[i].message;

        nvml->punctual += round->heard[i];
        if (last->kind == MESSAGE_FIRST_READINGS && last->frame_end_ms == end_ms)
            take_card(nvml, last, &nvml->first[i].frame, frame, round);
    }
}

static void find_silent_gpus(struct nvml *nvml, struct round *round)
{
    const struct driver *driver = &nvml->driver;

    round->overdue = driver_hangs_at_start(driver);
    for (uint32_t i = 0; i < driver->greeting.number; i++) {
        if (driver_is_overdue(driver, max64(nvml->heard_ms[i], nvml->greeted_ms))) {
            round->overdue = true;
            source_fault(&round->faults, "GPU %u: the driver hangs", i);
        }
    }
}

static bool has_every_card(const struct nvml *nvml, const struct round *round)
{
    const struct message *greeting = &nvml->driver.greeting;

    return greeting->status == NVML_GPU_NOT_FOUND ||
           (round->settled && round->settled == greeting->number);
}

static bool has_no_driver(const struct nvml *nvml)
{
    const int status = nvml->driver.greeting.status;

    return !nvml->known.count &&
           (status == NVML_LIBRARY_NOT_FOUND || status == NVML_DRIVER_NOT_LOADED);
}

/* A GPU that said nothing stays in the inventory, without readings. It is lost only if the driver
 * has accounted for all that it has, and its card is not among them. */
static void add_missing_gpus(const struct nvml *nvml, struct frame *frame, struct round *round)
{
    const bool all_accounted = has_every_card(nvml, round);
    const int answered = (int)frame->gpus.count;

    vec_each (known, &nvml->known) {
        const int card = known->slice ? frame_find_gpu(frame, known->parent) : -1;

        if (frame_find_gpu(frame, known->uuid) >= 0 || frame->gpus.count == NODE_MAX_GPUS)
            continue;
        *vec_push(&frame->gpus) = *known;
        if (!all_accounted || (card >= 0 && card < answered))
            continue;
        if (gpu_has_metric(known, METRIC_GPU_LOST))
            frame_add_value(frame, (int)frame->gpus.count - 1, METRIC_GPU_LOST, 1);
        if (!known->slice)
            source_fault(&round->faults, "%s is lost", known->uuid);
        round->has_core_fault = true;
    }
}

static enum health_status judge(const struct nvml *nvml, const struct round *round,
                                struct error *err)
{
    const struct message *greeting = &nvml->driver.greeting;

    *err = round->faults;
    if (*greeting->note)
        source_fault(err, "%s", greeting->note);
    if (has_no_driver(nvml) || (!nvml->known.count && greeting->status == NVML_GPU_NOT_FOUND))
        return HEALTH_ABSENT;
    if (!*err->message && round->answered && round->answered == greeting->number)
        return HEALTH_OK;
    if (!*err->message)
        error_format(err, "waiting for the driver");
    return round->readable ? HEALTH_DEGRADED : HEALTH_FAILED;
}

static void replace_child_if_troubled(struct nvml *nvml, const struct round *round)
{
    struct driver *driver = &nvml->driver;
    const bool is_hopeless = nvml->health == HEALTH_ABSENT &&
                             faccessat(driver->config->root_fd, "proc/driver/nvidia", F_OK, 0) < 0;

    /* A new child costs as much as ten frames, and a driver that is loaded later shows in /proc. */
    if (is_hopeless && clock_steady_ms() - driver->started_ms < RETRY_ABSENT_MS)
        return;
    if (!driver->child || round->overdue ||
        (round->answered && (round->has_core_fault || *driver->greeting.note)))
        driver_replace_if_due(driver, nvml->health == HEALTH_DEGRADED ? RETRY_DEGRADED_MS
                                                                      : RETRY_FAILED_MS);
}

static enum health_status nvml_sample(void *state, struct frame *frame, struct error *err)
{
    struct nvml *nvml = state;
    struct round round = { 0 };

    if (driver_is_due(&nvml->driver, frame)) {
        take_messages(nvml, frame, &round);
        find_silent_gpus(nvml, &round);
        add_missing_gpus(nvml, frame, &round);
        if (has_no_driver(nvml))
            frame->listing = LISTING_NO_DRIVER;
        else if (has_every_card(nvml, &round) && !round.lacks_slices)
            frame->listing = LISTING_COMPLETE;
        nvml->health = judge(nvml, &round, &nvml->trouble);
        /* The deadline is for a hang. Nobody should wait that long for a first line. */
        nvml->is_starting &=
            nvml->driver.child && !round.overdue &&
            !(round.answered && round.answered == nvml->driver.greeting.number) &&
            !(nvml->driver.has_answered && clock_steady_ms() - nvml->greeted_ms > 3 * SECOND_MS);
        if (nvml->health == HEALTH_OK)
            nvml->driver.retry_ms = 0;
        else
            replace_child_if_troubled(nvml, &round);
    } else {
        add_missing_gpus(nvml, frame, &round);
    }
    *err = nvml->trouble;
    return nvml->health;
}

static bool nvml_is_starting(const void *state)
{
    const struct nvml *nvml = state;
    const struct source_config *config = nvml->driver.config;

    return nvml->is_starting && config->gpu_beat.interval_ms == config->beat.interval_ms;
}

const struct source_ops nvml_source = {
    .name = "nvml",
    .open = nvml_open,
    .sample = nvml_sample,
    .is_starting = nvml_is_starting,
    .close = nvml_close,
};

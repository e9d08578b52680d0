/* GPUs, through NVML. This is the agent's side: it never calls the driver. It takes what the child
 * process has sent, and replaces the child when that is stuck, dead or failing. */
#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/child.h"
#include "base/number.h"
#include "base/text.h"
#include "sources/nvml_read.h"
#include "sources/source.h"

/* The longest waits between new children, by what there is to gain. Starting the driver costs the
 * healthy GPUs a few readings, so a fault of one GPU is retried more slowly than a fault of all. */
#define RETRY_FAILED_MS (30 * SECOND_MS)
#define RETRY_DEGRADED_MS (5 * MINUTE_MS)
#define RETRY_ABSENT_MS (10 * MINUTE_MS)

/* The driver may take this many deadlines to start: it sets up each GPU in turn. */
#define START_DEADLINES 3

struct nvml {
    const struct source_config *config;
    struct {
        VEC_MEMBERS(struct gpu);
    } known; /* every GPU seen so far, so that one that goes is missed */

    pid_t child;   /* 0 if there is none */
    pid_t lingers; /* a killed child that is stuck in the kernel */
    int socket;
    int64_t started_ms;
    int64_t retry_ms; /* how long after started_ms a troubled child is replaced */
    bool driver_answered;
    struct driver_message driver;
    int64_t heard_ms[NVML_MAX_GPUS];
};

/* What one frame's messages amount to. */
struct round {
    size_t answered; /* GPUs that said anything */
    size_t readable; /* ... and gave readings */
    size_t settled;  /* ... and are either identified or lost */
    bool overdue;
    struct buf faults;
};

static void fail_driver(struct nvml *nvml, const char *cause)
{
    nvml->driver = (struct driver_message){ .status = NVML_UNINITIALIZED };
    text_copy(nvml->driver.note, sizeof(nvml->driver.note), cause);
}

static void start_child(struct nvml *nvml)
{
    char *interval = xasprintf("%" PRId64, nvml->config->interval_ms);
    const char *const argv[] = { NVML_CHILD_NAME, interval, NULL };
    struct error err;
    int pair[2];

    nvml->started_ms = clock_steady_ms();
    nvml->driver_answered = false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0) {
        fail_driver(nvml, strerror(errno));
    } else {
        const int room = NVML_MAX_GPUS * 4 * (int)sizeof(struct gpu_message);

        setsockopt(pair[1], SOL_SOCKET, SO_SNDBUF, &room, sizeof(room));
        nvml->child = max64(child_start("/proc/self/exe", argv, pair[1], STDERR_FILENO, &err), 0);
        nvml->socket = pair[0];
        close(pair[1]);
        if (!nvml->child) {
            close(pair[0]);
            fail_driver(nvml, err.message);
        }
    }
    free(interval);
}

static void stop_child(struct nvml *nvml)
{
    if (!nvml->child)
        return;
    close(nvml->socket);
    if (!child_kill(nvml->child))
        nvml->lingers = nvml->child;
    nvml->child = 0;
}

static void *nvml_open(const struct source_config *config)
{
    struct nvml *nvml = xcalloc(1, sizeof(*nvml));

    nvml->config = config;
    start_child(nvml);
    return nvml;
}

static void nvml_close(void *state)
{
    struct nvml *nvml = state;

    stop_child(nvml);
    vec_free(&nvml->known);
    free(nvml);
}

static void remember(struct nvml *nvml, const struct gpu *gpu)
{
    vec_each (known, &nvml->known) {
        if (text_equal(known->uuid, gpu->uuid)) {
            *known = *gpu;
            return;
        }
    }
    if (nvml->known.count < NODE_MAX_GPUS)
        *vec_push(&nvml->known) = *gpu;
}

static bool frame_has(const struct frame *frame, const char *uuid)
{
    vec_each (gpu, &frame->gpus) {
        if (text_equal(gpu->uuid, uuid))
            return true;
    }
    return false;
}

static void add_fault(struct round *round, int64_t index, const char *fault)
{
    buf_printf(&round->faults, "%sGPU %" PRId64 ": %s", round->faults.length ? "; " : "", index,
               fault);
}

static void take_gpu(struct nvml *nvml, struct gpu_message *message, struct frame *frame,
                     struct round *round)
{
    const bool lost = nvml_means_lost(message->status);
    const int subject = (int)frame->gpus.count;
    const size_t samples_before = frame->samples.count;

    round->answered++;
    round->settled += lost || *message->gpu.uuid;
    if (message->status != NVML_SUCCESS) {
        add_fault(round, message->gpu.index, nvml_status_text(message->status));
        buf_printf(&round->faults, " (NVML error %d)", message->status);
    }
    if (!*message->gpu.uuid || frame_has(frame, message->gpu.uuid))
        return;
    remember(nvml, &message->gpu);
    *vec_push(&frame->gpus) = message->gpu;
    /* What a GPU said on its way down is not to be trusted. */
    if (lost)
        message->points = (struct points){ 0 };
    frame_add_points(frame, subject, &message->points);
    round->readable += frame->samples.count > samples_before;
    if (lost || frame->samples.count > samples_before)
        frame_add_value(frame, subject, METRIC_GPU_LOST, lost);
    for (size_t i = 0; i < message->process_count; i++)
        *vec_push(&frame->processes) =
            (struct process){ .gpu = subject,
                              .pid = message->processes[i].pid,
                              .memory_bytes = message->processes[i].memory_bytes };
}

static void take_messages(struct nvml *nvml, struct frame *frame, struct round *round)
{
    const int64_t now_ms = clock_steady_ms();
    union {
        struct driver_message driver;
        struct gpu_message gpu;
    } message;
    ssize_t size = -1;

    while (nvml->child &&
           (size = recv(nvml->socket, &message, sizeof(message), MSG_DONTWAIT)) > 0) {
        if (size == sizeof(message.driver)) {
            nvml->driver = message.driver;
            nvml->driver_answered = true;
            for (size_t i = 0; i < NVML_MAX_GPUS; i++)
                nvml->heard_ms[i] = now_ms;
        } else if (size == sizeof(message.gpu) && message.gpu.gpu.index < NVML_MAX_GPUS) {
            nvml->heard_ms[message.gpu.gpu.index] = now_ms;
            if (message.gpu.frame_end_ms == frame_span(frame).to_ms)
                take_gpu(nvml, &message.gpu, frame, round);
        }
    }
    if (size != 0)
        return;
    stop_child(nvml);
    if (!nvml->driver_answered || nvml->driver.status == NVML_SUCCESS)
        fail_driver(nvml, "the process that reads the driver died");
}

static void find_silent_gpus(struct nvml *nvml, struct round *round)
{
    const int64_t deadline_ms = nvml->config->driver_deadline_ms;
    const int64_t now_ms = clock_steady_ms();

    if (!nvml->child)
        return;
    if (!nvml->driver_answered && now_ms - nvml->started_ms >= START_DEADLINES * deadline_ms) {
        round->overdue = true;
        fail_driver(nvml, "the driver hangs while starting");
    }
    for (uint32_t i = 0; nvml->driver_answered && i < nvml->driver.gpu_count; i++) {
        /* Messages come a frame apart, and half a frame allows for the time it takes to ask. */
        if (now_ms - nvml->heard_ms[i] + nvml->config->interval_ms / 2 >=
            max64(deadline_ms, nvml->config->interval_ms)) {
            round->overdue = true;
            add_fault(round, i, "the driver hangs");
        }
    }
}

/* A GPU that said nothing stays in the inventory, without readings. It is lost only if the driver
 * has accounted for all that it has, and this is not among them. */
static void add_missing_gpus(const struct nvml *nvml, struct frame *frame, struct round *round)
{
    const bool all_accounted = round->settled && round->settled == nvml->driver.gpu_count;

    vec_each (known, &nvml->known) {
        if (frame_has(frame, known->uuid) || frame->gpus.count == NODE_MAX_GPUS)
            continue;
        *vec_push(&frame->gpus) = *known;
        if (!all_accounted)
            continue;
        frame_add_value(frame, (int)frame->gpus.count - 1, METRIC_GPU_LOST, 1);
        buf_printf(&round->faults, "%s%s is lost", round->faults.length ? "; " : "", known->uuid);
    }
}

static enum health_status judge(const struct nvml *nvml, const struct round *round,
                                struct error *err)
{
    const int status = nvml->driver.status;
    const char *note = nvml->driver.note;

    error_format(err, "%s%s%s", buf_text(&round->faults), round->faults.length && *note ? "; " : "",
                 note);
    if (!nvml->known.count && (status == NVML_LIBRARY_NOT_FOUND ||
                               status == NVML_DRIVER_NOT_LOADED || status == NVML_GPU_NOT_FOUND))
        return HEALTH_ABSENT;
    if (!*err->message && round->answered && round->answered == nvml->driver.gpu_count)
        return HEALTH_OK;
    if (!*err->message)
        error_format(err, "waiting for the driver");
    return round->readable ? HEALTH_DEGRADED : HEALTH_FAILED;
}

static void replace_child_if_due(struct nvml *nvml, enum health_status health,
                                 const struct round *round)
{
    const bool driver_loaded = faccessat(nvml->config->root_fd, "proc/driver/nvidia", F_OK, 0) == 0;
    const int64_t longest_ms = health == HEALTH_DEGRADED                   ? RETRY_DEGRADED_MS
                               : health == HEALTH_ABSENT && !driver_loaded ? RETRY_ABSENT_MS
                                                                           : RETRY_FAILED_MS;
    const bool troubled = !nvml->child || round->overdue ||
                          (round->answered && (round->faults.length || *nvml->driver.note));

    if (nvml->lingers && child_reap(nvml->lingers))
        nvml->lingers = 0;
    /* Stuck processes must not pile up: while one lingers, the next is left alone. */
    if (!troubled || (nvml->child && nvml->lingers) ||
        clock_steady_ms() - nvml->started_ms < min64(nvml->retry_ms, longest_ms))
        return;
    stop_child(nvml);
    start_child(nvml);
    nvml->retry_ms = min64(max64(nvml->retry_ms * 2, nvml->config->interval_ms), longest_ms);
}

static enum health_status nvml_sample(void *state, struct frame *frame, struct error *err)
{
    struct nvml *nvml = state;
    struct round round = { 0 };
    enum health_status health;

    take_messages(nvml, frame, &round);
    find_silent_gpus(nvml, &round);
    add_missing_gpus(nvml, frame, &round);
    health = judge(nvml, &round, err);
    if (health == HEALTH_OK)
        nvml->retry_ms = 0;
    else
        replace_child_if_due(nvml, health, &round);
    buf_free(&round.faults);
    return health;
}

const struct source_ops nvml_source = {
    .name = "nvml",
    .open = nvml_open,
    .sample = nvml_sample,
    .close = nvml_close,
};

#include "sources/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "sources/driver_child.h"
#include "sources/guard.h"
#include "sources/owner.h"

/* The quick ones come first, so that their readings keep time. DCGM and the kernel's log refer to
 * the GPUs that NVML has put in the frame. */
static const struct source_ops *const sources[] = {
    &cpu_source,      &memory_source,     &disk_source,       &network_source, &nvml_source,
    &dcgm_source,     &kernel_log_source, &rdma_source,       &nfs_source,     &lustre_source,
    &capacity_source, &jobs_source,       &slurmd_log_source,
};

/* A source in a thread is waited for through most of the next interval, but no longer than this. */
#define LONGEST_WAIT_MS (5 * SECOND_MS)

struct sampler {
    struct source_config config;
    struct agent_settings settings; /* with what a thread may read after the caller's are gone */
    struct marks marks;
    char *detailed, *root;
    struct {
        void *state;
        struct guard *guard;
    } open[COUNT_OF(sources)]; /* both NULL for a source that is not wanted */
    int64_t opened_ms;         /* 0 after the first frame */
};

int sampler_run_if_child(int argc, char **argv)
{
    return driver_child_run(argc, argv);
}

static bool is_wanted(const struct sampler_plan *plan, const struct source_ops *source)
{
    return (!plan->sources || text_list_has(plan->sources, source->name)) &&
           (source != &dcgm_source || plan->settings->dcgm);
}

static void configure(struct sampler *sampler, const struct sampler_plan *plan, int root_fd)
{
    const int64_t origin_ms = plan->is_aligned ? 0 : sampler->opened_ms;
    size_t root_length = strlen(plan->settings->sysroot);

    while (root_length && plan->settings->sysroot[root_length - 1] == '/')
        root_length--;
    sampler->root = xstrndup(plan->settings->sysroot, root_length);
    sampler->settings = (struct agent_settings){
        .node = xstrdup(plan->settings->node),
        .slurmd_log = xstrdup(plan->settings->slurmd_log),
        .dcgm_address = xstrdup(plan->settings->dcgm_address),
        .driver_deadline_ms = plan->settings->driver_deadline_ms,
    };
    sampler->detailed = xstrdup(plan->detailed ? plan->detailed : "");
    if (plan->marks)
        sampler->marks = *plan->marks;
    sampler->config = (struct source_config){
        .settings = &sampler->settings,
        .root_fd = root_fd,
        .root = sampler->root,
        .beat = { origin_ms, plan->interval_ms },
        .gpu_beat = { origin_ms, max64(plan->gpu_interval_ms, plan->interval_ms) },
        .detailed = sampler->detailed,
        .marks = plan->marks ? &sampler->marks : NULL,
    };
}

struct sampler *sampler_open(const struct sampler_plan *plan, struct error *err)
{
    const int root_fd = open(plan->settings->sysroot, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sampler *sampler;

    if (root_fd < 0 ||
        (faccessat(root_fd, "sys", F_OK, 0) < 0 && faccessat(root_fd, "proc", F_OK, 0) < 0)) {
        error_format(err, "cannot use %s as the system root, which must hold proc or sys: %s",
                     plan->settings->sysroot, strerror(errno));
        if (root_fd >= 0)
            close(root_fd);
        return NULL;
    }
    sampler = xcalloc(1, sizeof(*sampler));
    sampler->opened_ms = clock_now_ms();
    configure(sampler, plan, root_fd);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (is_wanted(plan, sources[i]) && sources[i]->may_block)
            sampler->open[i].guard = guard_open(sources[i], &sampler->config);
        else if (is_wanted(plan, sources[i]))
            sampler->open[i].state = guard_open_source(sources[i], &sampler->config);
    }
    return sampler;
}

void sampler_close(struct sampler *sampler)
{
    bool is_in_use = false;

    for (size_t i = COUNT_OF(sources); sampler && i-- > 0;) {
        if (sampler->open[i].guard)
            is_in_use |= !guard_close(sampler->open[i].guard);
        else if (sampler->open[i].state)
            sources[i]->close(sampler->open[i].state);
    }
    if (!sampler || is_in_use)
        return;
    close(sampler->config.root_fd);
    free(sampler->settings.node);
    free(sampler->settings.slurmd_log);
    free(sampler->settings.dcgm_address);
    free(sampler->detailed);
    free(sampler->root);
    free(sampler);
}

/* Returns the end of the interval, or 0 if told to stop. The clock may step either way meanwhile.
 */
static int64_t await_interval(const struct sampler *sampler, int stop_flag)
{
    const struct beat beat = sampler->config.beat;
    /* A first frame too short for a reading is not worth making. */
    const int64_t least_ms =
        sampler->opened_ms && !beat.origin_ms ? min64(beat.interval_ms, SECOND_MS) : 0;
    int64_t now_ms = clock_now_ms();
    int64_t end_ms = beat_last_ms(beat, now_ms + least_ms) + beat.interval_ms;

    while (now_ms < end_ms) {
        if (end_ms - now_ms > beat.interval_ms + least_ms)
            end_ms = beat_last_ms(beat, now_ms) + beat.interval_ms;
        if (flag_wait(stop_flag, end_ms - now_ms))
            return 0;
        now_ms = clock_now_ms();
    }
    return beat_last_ms(beat, now_ms);
}

static void sample_all(struct sampler *sampler, struct frame *frame)
{
    const int64_t deadline_ms =
        clock_steady_ms() + min64(sampler->config.beat.interval_ms * 4 / 5, LONGEST_WAIT_MS);

    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (sampler->open[i].guard)
            guard_ask(sampler->open[i].guard, frame);
    }
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct error err = { "" };
        enum health_status status;

        if (sampler->open[i].guard)
            status = guard_collect(sampler->open[i].guard, frame, deadline_ms, &err);
        else if (sampler->open[i].state)
            status = sources[i]->sample(sampler->open[i].state, frame, &err);
        else
            continue;
        frame_add_health(frame, sources[i]->name, status, err.message);
    }
}

bool sampler_next(struct sampler *sampler, int stop_flag, struct frame *frame)
{
    const int64_t end_ms = await_interval(sampler, stop_flag);

    if (!end_ms)
        return false;
    frame_clear(frame);
    frame->start_ms = end_ms - sampler->config.beat.interval_ms;
    if (sampler->opened_ms > frame->start_ms && sampler->opened_ms < end_ms)
        frame->start_ms = sampler->opened_ms;
    frame->length_ms = end_ms - frame->start_ms;
    sampler->opened_ms = 0;
    sample_all(sampler, frame);
    vec_each (process, &frame->processes)
        owner_look_up(sampler->config.root_fd, process);
    /* The hub would refuse the whole frame. */
    frame->events.count = min64((int64_t)frame->events.count, FRAME_MAX_EVENTS);
    return true;
}

bool sampler_is_starting(const struct sampler *sampler)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (sampler->open[i].state && sources[i]->is_starting &&
            sources[i]->is_starting(sampler->open[i].state))
            return true;
    }
    return false;
}

void sampler_name_host(char name[NAME_SIZE])
{
    char host[256] = "";

    gethostname(host, sizeof(host) - 1);
    host[strcspn(host, ".")] = '\0';
    text_copy(name, NAME_SIZE, host);
}

#include "sources/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/number.h"
#include "base/thread.h"
#include "sources/nvml_child.h"
#include "sources/owner.h"
#include "sources/source.h"

static const struct source_ops *const sources[] = { &cpu_source, &memory_source, &nvml_source };

struct sampler {
    struct source_config config;
    void *states[COUNT_OF(sources)];
    int64_t opened_ms; /* 0 after the first frame */
};

int sampler_run_if_child(int argc, char **argv)
{
    return argc == 2 && strcmp(argv[0], NVML_CHILD_NAME) == 0 ? nvml_child_main(argv[1]) : -1;
}

struct sampler *sampler_open(const struct agent_settings *settings, struct error *err)
{
    const int root_fd = open(settings->sysroot, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sampler *sampler;

    if (root_fd < 0 || faccessat(root_fd, "proc", F_OK, 0) < 0) {
        error_format(err, "cannot use %s as the system root, which must hold proc: %s",
                     settings->sysroot, strerror(errno));
        if (root_fd >= 0)
            close(root_fd);
        return NULL;
    }
    sampler = xcalloc(1, sizeof(*sampler));
    sampler->config =
        (struct source_config){ root_fd, settings->interval_ms, settings->driver_deadline_ms };
    sampler->opened_ms = clock_now_ms();
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        sampler->states[i] = sources[i]->open(&sampler->config);
    return sampler;
}

void sampler_close(struct sampler *sampler)
{
    if (!sampler)
        return;
    for (size_t i = COUNT_OF(sources); i-- > 0;)
        sources[i]->close(sampler->states[i]);
    close(sampler->config.root_fd);
    free(sampler);
}

/* Returns the end of the interval, or 0 if told to stop. The clock may step either way meanwhile.
 */
static int64_t await_interval(const struct sampler *sampler, int stop_flag)
{
    const int64_t interval_ms = sampler->config.interval_ms;
    /* A first frame too short for a reading is not worth making. */
    const int64_t least_ms = sampler->opened_ms ? min64(interval_ms, SECOND_MS) : 0;
    int64_t now_ms = clock_now_ms();
    int64_t end_ms = round_down(now_ms + least_ms, interval_ms) + interval_ms;

    while (now_ms < end_ms) {
        if (end_ms - now_ms > interval_ms + least_ms)
            end_ms = round_down(now_ms, interval_ms) + interval_ms;
        if (flag_wait(stop_flag, end_ms - now_ms))
            return 0;
        now_ms = clock_now_ms();
    }
    return round_down(now_ms, interval_ms);
}

bool sampler_next(struct sampler *sampler, int stop_flag, struct frame *frame)
{
    const int64_t end_ms = await_interval(sampler, stop_flag);

    if (!end_ms)
        return false;
    frame_clear(frame);
    frame->start_ms = end_ms - sampler->config.interval_ms;
    if (sampler->opened_ms > frame->start_ms && sampler->opened_ms < end_ms)
        frame->start_ms = sampler->opened_ms;
    frame->length_ms = end_ms - frame->start_ms;
    sampler->opened_ms = 0;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct error err = { "" };
        const enum health_status status = sources[i]->sample(sampler->states[i], frame, &err);

        frame_add_health(frame, sources[i]->name, status, err.message);
    }
    vec_each (process, &frame->processes)
        owner_look_up(sampler->config.root_fd, process);
    return true;
}

/* What the agent reads on a node: /proc and /sys, the kernel's log and slurmd's. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"
#include "sources/owner.h"
#include "sources/source.h"

static struct frame empty_frame(void)
{
    return (struct frame){ .node = "n1", .start_ms = FUZZ_NOW_MS, .length_ms = WINDOW_MS };
}

void fuzz_sources(const char *data, size_t size)
{
    static const struct source_ops *const sources[] = {
        &cpu_source,  &memory_source, &disk_source,   &network_source,
        &rdma_source, &nfs_source,    &lustre_source, &jobs_source,
    };
    const struct agent_settings settings = { .node = "n1" };
    const struct source_config config = { &settings, -1, "",
                                          .detailed = "cpu, disk, network, rdma, nfs, lustre" };
    struct process process = { .pid = 42 };
    struct frame frame = empty_frame();
    void *states[COUNT_OF(sources)];
    struct error err = { "" };

    (void)size;
    world_set(data);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        states[i] = sources[i]->open(&config);
        sources[i]->sample(states[i], &frame, &err);
    }
    world_advance();
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        sources[i]->sample(states[i], &frame, &err);
        sources[i]->close(states[i]);
    }
    owner_look_up(-1, &process);
    marks_load(&(struct marks){ 0 }, "marks");
    world_set(NULL);
    fuzz_check_frame(&frame);
    frame_free(&frame);
}

/* The input is both logs. The system root is the working folder. */
void fuzz_kernel(const char *data, size_t size)
{
    static const struct source_ops *const sources[] = { &kernel_log_source, &slurmd_log_source };
    const struct agent_settings settings = { .slurmd_log = (char *)fuzz_file(data, size) };
    const struct marks marks = { 0 };
    const struct source_config config = { &settings, AT_FDCWD, "", .marks = &marks };
    struct frame frame = empty_frame();
    struct error err;

    if (mkdir("dev", 0700) == 0)
        assert(symlink(settings.slurmd_log, "dev/kmsg") == 0);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        void *state = sources[i]->open(&config);

        assert(sources[i]->sample(state, &frame, &err) == HEALTH_OK);
        sources[i]->close(state);
    }
    fuzz_check_frame(&frame);
    frame_free(&frame);
}

/* A source reads one kind of thing. The sampler decides when, and reports how it fares. */
#pragma once

#include "model/frame.h"
#include "model/settings.h"
#include "sources/beat.h"
#include "sources/marks.h"

struct source_config {
    const struct agent_settings *settings;
    int root_fd;      /* holds proc, sys and dev */
    const char *root; /* its path for messages, with no slash at the end */
    struct beat beat;
    struct beat gpu_beat; /* the same, or a multiple of it */
    const char *detailed; /* a list of the sources that add a part for each device */

    /* How far the logs have been reported. With none, what is in them already is passed over. */
    const struct marks *marks;
};

struct source_ops {
    const char *name;

    /* It can get stuck in the kernel, so it is run in a thread, with a frame of its own. */
    bool may_block;

    /* With may_block: what it reads seldom appears, so until that has, it is asked less often.
     */
    bool rests_if_absent;

    /* It is sampled once as it is opened, and that frame is thrown away. */
    bool needs_baseline;

    /* Cannot fail: a source that has nothing to read yet keeps trying. Borrows config. */
    void *(*open)(const struct source_config *config);

    /* Adds what it has for the frame, which has just ended. Unless all is well, it says why in
     * err, and if it can, what to do about it. */
    enum health_status (*sample)(void *state, struct frame *frame, struct error *err);

    /* Whether it has yet to hear from what it reads. May be NULL. */
    bool (*is_starting)(const void *state);
    void (*close)(void *state);
};

extern const struct source_ops cpu_source, memory_source, disk_source, network_source, rdma_source,
    nfs_source, lustre_source, capacity_source, jobs_source, nvml_source, dcgm_source,
    kernel_log_source, slurmd_log_source;

/* The subject for one device's own values; SUBJECT_NONE unless the source is wanted in detail. */
int source_part(const struct source_config *config, const char *source, struct frame *frame,
                enum part_kind kind, const char *name);

/* Joins a fault to those in err. Returns HEALTH_DEGRADED. */
enum health_status source_fault(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

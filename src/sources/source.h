/* A source reads one kind of thing. The sampler decides when, and reports how it fares. */
#pragma once

#include "model/frame.h"

struct source_config {
    int root_fd;         /* holds proc and sys */
    int64_t interval_ms; /* frames end at multiples of this, in Unix time */
    int64_t driver_deadline_ms;
};

struct source_ops {
    const char *name;

    /* Cannot fail: a source that has nothing to read yet keeps trying. Borrows config. */
    void *(*open)(const struct source_config *config);

    /* Adds what it has for the frame, which has just ended. It must not block. Unless all is well,
     * it says why in err. */
    enum health_status (*sample)(void *state, struct frame *frame, struct error *err);
    void (*close)(void *state);
};

extern const struct source_ops cpu_source;
extern const struct source_ops memory_source;
extern const struct source_ops nvml_source;

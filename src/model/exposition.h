/* Writes Prometheus's text format, version 0.0.4. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

#define EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Start it zeroed. */
struct exposition {
    struct buf text;
    struct buf labels; /* of the sample to come */
    struct family {
        const char *name, *type, *help;
        bool is_announced;
    } family;
};

/* These begin a metric, whose samples follow. One that gets none is left out. The strings are
 * borrowed until the next. */
void exposition_gauges(struct exposition *out, const char *name, const char *help);
void exposition_counters(struct exposition *out, const char *name, const char *help);

/* For the next sample. An empty value is no label, as in Prometheus. */
void exposition_label(struct exposition *out, const char *name, const char *value);
void exposition_label_number(struct exposition *out, const char *name, int64_t value);

/* NAN is unknown, and writes nothing. */
void exposition_sample(struct exposition *out, double value);

/* A sample with one more label. */
void exposition_sample_of(struct exposition *out, const char *label, const char *label_value,
                          double value);

/* A whole metric of one sample. */
void exposition_gauge(struct exposition *out, const char *name, const char *help, double value);
void exposition_counter(struct exposition *out, const char *name, const char *help, double value);

void exposition_free(struct exposition *out);

/* What a series is called outside. docs/prometheus.md and docs/formats.md list the labels. */
#pragma once

#include "base/clock.h"
#include "store/moved.h"

/* In the order of their names, in which remote write wants them. */
enum label_name {
    LABEL_NAME,
    LABEL_ACCOUNT,
    LABEL_CLUSTER,
    LABEL_GPU,
    LABEL_LAYER,
    LABEL_NODE,
    LABEL_PARTITION,
    LABEL_PERIOD,
    LABEL_SLUID,
    LABEL_JOB,
    LABEL_STAT,
    LABEL_STORE,
    LABEL_SUBJECT,
    LABEL_USER,
    LABEL_UUID,
    LABEL_COUNT
};

/* The values are borrowed, or lie in numbers, so do not move it. NULL or "" is left out. */
struct labels {
    const char *of[LABEL_COUNT];
    char numbers[LABEL_COUNT][24];
};

/* Who is sending. */
struct origin {
    char cluster[NAME_SIZE];
    struct label store; /* empty unless the series are to be read back */
};

const char *labels_key(enum label_name name);
void labels_set_number(struct labels *labels, enum label_name name, int64_t number);

/* Starts them afresh for one subject, whose id in the store is given. */
void labels_start(struct labels *labels, const struct origin *origin,
                  const struct subject_name *name, int64_t subject);

/* "10s" to "1d". */
const char *labels_period(enum period period);

/* Findings sit on top of states. Each has a span, the GPUs concerned, evidence in measured numbers,
 * and advice. */
#pragma once

#include "base/vec.h"
#include "model/names.h"
#include "model/series.h"

enum finding_kind {
    FINDING_UNUSED_GPUS,
    FINDING_STRAGGLER,
    FINDING_TAKING_TURNS,
    FINDING_TCP_FALLBACK,
    FINDING_SLOW_START,
    FINDING_OVERSIZED_REQUEST,
    FINDING_COOLING,
    FINDING_THROTTLED,
    FINDING_XID,
    FINDING_GPU_LOST,
    FINDING_STRAY_PROCESS,
    FINDING_REPEAT_OFFENDER,
    FINDING_IDLE_CLUSTER,
    FINDING_BACKLOG,
    FINDING_SPARE_CAPACITY,
    FINDING_STRANDED_GPUS,
    FINDING_KIND_COUNT
};

struct finding {
    enum finding_kind kind;
    struct span span;
    struct strings gpus, nodes; /* their names */
    struct name job;            /* empty unless it is about one job */
    double lost_ms;             /* GPU-time that it is known to have cost; NAN if that is unknown */

    /* Clauses in lower case, joined by semicolons, with no full stop. */
    struct buf evidence, advice;
};

struct findings {
    VEC_MEMBERS(struct finding);
};

/* Appends one with no GPUs and no words. Valid until the next is added. */
struct finding *findings_add(struct findings *findings, enum finding_kind kind, struct span span);
void findings_free(struct findings *findings);

/* Adds a GPU, and its node unless that is there already. slice is as in struct gpu. */
void finding_add_gpu(struct finding *finding, const char *node, int64_t index, int64_t slice);

/* Appends a clause to evidence or advice. */
void finding_say(struct buf *clauses, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends a few GPUs' names, or how many there are and on which nodes. */
void finding_name_gpus(struct buf *out, const struct strings *gpus);

const char *finding_kind_name(enum finding_kind kind);

/* -1 for a name that is no kind's. */
int finding_kind_named(const char *name);

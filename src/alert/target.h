/* Where a rule is attached, and what it may find there. */
#pragma once

#include "base/map.h"
#include "model/alert_rule.h"
#include "model/names.h"

/* What one alert may be about: a GPU, a node, a job or the cluster. Borrowed. */
struct suspect {
    const char *key;               /* the same at every look */
    const char *group;             /* suspects with the same group share an alert */
    const char *node, *gpu, *uuid; /* "" where they do not apply; gpu is an index, such as "0/1" */
    const char *partitions;        /* the node's */
    const struct job *job;         /* NULL for none */
    const struct strings *nodes;   /* the job's, if it is the suspect as a whole; else NULL */
    double gpu_count;              /* that it stands for */
};

enum target_kind {
    TARGET_CLUSTER,
    TARGET_PARTITION,
    TARGET_NODE,
    TARGET_ACCOUNT,
    TARGET_USER,
    TARGET_JOB,
};

struct target {
    enum target_kind kind;
    const char *name; /* borrowed from the text */
    struct map nodes; /* a set */
    struct job_ref job;
    int64_t submit_s; /* as in struct attachment; the caller sets it */
};

/* Reads "cluster" or KIND:NAME. A node's name may be a host list. Free target either way. */
int target_parse(const char *text, struct target *target, struct error *err);
void target_free(struct target *target);

/* Fails if alerts of that unit can never be found at the target. */
int target_check_unit(const struct target *target, int64_t unit, struct error *err);
bool target_covers(const struct target *target, const struct suspect *suspect);

/* One metric over time, for GPUs, nodes, jobs or the cluster. */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "store/runs.h"

/* A read holds up the hub. One that would add up more points than this is to be refused. */
#define QUERY_MAX_POINTS 30000000

enum grouping {
    GROUP_BY_GPU,
    GROUP_BY_NODE,
    GROUP_BY_JOB,
    GROUP_BY_CLUSTER,
};

enum statistic {
    STATISTIC_MEAN,
    STATISTIC_MIN,
    STATISTIC_MAX,
    STATISTIC_COVERED,
};

/* One GPU or node, or a job's cgroup on a node, for as long as it counts. Borrowed. */
struct member {
    const char *node_name;
    const struct store_node *node; /* NULL if it has never reported */
    int64_t subject;               /* 0 if it is not known which GPU it is */
    int64_t index;                 /* of a GPU */
    const char *uuid;
    const struct run *run; /* NULL unless the query is for a job */
    struct span present;   /* when it should have readings */
    bool is_shared;        /* the job holds only a part of it */
    int64_t slice;         /* these two are as in struct gpu */
    double fraction;
};

struct query {
    enum metric metric;
    enum period period; /* what is read */
    int64_t step_ms;    /* a point's length: a whole number of periods */
    enum grouping grouping;
    enum statistic statistic;
    bool per_device;  /* a mean in place of a sum */
    bool in_detail;   /* each point also has its minimum, maximum and covered time */
    struct span span; /* whole steps */
    struct {
        VEC_MEMBERS(struct member);
    } members;            /* those of one group follow each other */
    bool left_out_slices; /* because they do not have the metric */
    bool left_out_sums;   /* of windows in which only some members were read */
};

/* These add the members that pass the filters: nodes, a set of names (empty for all), and gpus, a
 * list of indices or UUIDs (NULL for all). */
void query_add_node(struct query *query, const struct store_node *node, const char *gpus);
void query_add_run(struct query *query, const struct store *store, const struct run *run,
                   int64_t polled_ms, const struct map *nodes, const char *gpus);

/* Call this once all the members are in. */
void query_arrange(struct query *query);

/* How many members, from this one on, make one series. */
size_t query_group_size(const struct query *query, size_t first);

/* Whether its members are added up, and not averaged. */
bool query_sums(const struct query *query);

/* How many of a run's members, from the first on, are one device or cgroup. */
size_t query_device_size(const struct query *query, const struct member *members, size_t count);

/* What that read while they held it, in the query's windows. The caller frees it. */
struct series query_read_device(const struct query *query, struct store *store,
                                const struct member *members, size_t count);

/* Their labels, times and values. Windows with no value are left out. The caller owns it. */
json_t *query_series(struct query *query, struct store *store, size_t first, size_t count);

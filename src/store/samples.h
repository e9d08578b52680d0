/* What the agents report: nodes, their GPUs, and readings over time. */
#pragma once

#include "model/frame.h"
#include "store/store.h"

/* A GPU's place in a node, for as long as its indices stayed the same. */
struct placement {
    int64_t id;
    int64_t gpu_id;
    struct gpu gpu;
    struct span span;
};

/* A frame that is not compacted yet, or a sheaf of them, which may have gaps. */
struct waiting_frame {
    int64_t id;
    struct span span;
    bool is_sheaf;
};

/* Read only, and borrowed until store_end. */
struct store_node {
    int64_t id;
    char *name;
    int64_t newest_ms;    /* where its newest frame ends */
    int64_t compacted_ms; /* no chunk of it has anything later than this */
    int64_t arrived_ms;   /* when a frame last came, since the store was loaded */
    struct {
        VEC_MEMBERS(struct placement);
    } placements;
    struct {
        VEC_MEMBERS(struct waiting_frame);
    } waiting;
    struct sums *sums; /* of the latest hour's; NULL while they are not known */
};

struct store_nodes {
    VEC_MEMBERS(struct store_node *);
};

const struct store_nodes *store_nodes(const struct store *store);

/* NULL if no agent has reported under that name. */
const struct store_node *store_node(const struct store *store, const char *name);

/* Notes that a frame has arrived. False if it had arrived before. */
bool store_receive(struct store *store, const struct frame *frame);

/* Frames that start before this come too late: that history is final. */
int64_t store_final_ms(const struct store *store);

/* The start of the first hour that has compacted 10 s data; CLOCK_MAX_MS if there is none. */
int64_t store_first_chunk_ms(struct store *store);

/* Keeps a node's frame and its events, given both decoded and as bytes. frame->start_ms may have
 * been corrected.
 */
void store_add_frame(struct store *store, const struct frame *frame, const char *bytes, size_t size,
                     int64_t now_ms);

/* Borrowed until the next call to the store. NULL if all of the node's frames are compacted. */
const struct frame *store_newest_frame(struct store *store, const struct store_node *node);

/* A node, a GPU or a job on a node, with a series for each metric that is wanted of it. */
struct subject {
    enum domain domain;
    int64_t id;
    struct owner owner; /* of a job */
    struct series of[METRIC_END];
};

/* It owns the points of all its series. */
struct readings {
    VEC_MEMBERS(struct subject);
    struct point_block *blocks;
};

/* NULL if it is not there. */
struct subject *readings_find(const struct readings *readings, enum domain domain, int64_t id);

/* Adds an empty series over span, unless there is one already. Valid until the next one is added.
 */
struct series *readings_want(struct readings *readings, enum domain domain, int64_t id,
                             enum metric metric, struct span span, int64_t step_ms);

/* Likewise for a job's own metric on one node. The readings must be for no other job. */
struct series *readings_want_job(struct readings *readings, struct store *store,
                                 const struct store_node *node, const struct job *job,
                                 enum metric metric, struct span span, int64_t step_ms);
void readings_free(struct readings *readings);

/* A job, or something outside any job, had processes on a GPU. */
struct use {
    int64_t gpu_id;
    struct owner owner;
    struct span span;
};

struct uses {
    VEC_MEMBERS(struct use);
};

/* Merges what one node and its GPUs reported within span into the wanted series. span must be whole
 * windows of the period, and the series' steps whole periods. uses may be NULL. */
void store_read(struct store *store, const struct store_node *node, enum period period,
                struct span span, struct readings *readings, struct uses *uses);

/* Fills empty readings with every series that the node has within span, at 10 s. */
void store_read_all(struct store *store, const struct store_node *node, struct span span,
                    struct readings *readings);

/* The main thread never waits for series that were moved away. A read that needs any which are not
 * at hand leaves them out and has them fetched. This tells whether one did, since the unit began or
 * this was last called: what it read must then be dropped, and read again later.
 * Of a reader, which does wait, it tells whether that is why it failed. */
bool store_lacks_readings(struct store *store);

/* Findings about a node's GPUs that need no job: lost ones, Xids, and stray processes. */
#pragma once

#include "diagnose/finding.h"
#include "model/frame.h"

/* How far back the events should go that it is shown. */
#define DEVICE_XID_SPAN_MS DAY_MS

/* A GPU that the driver has lost. gpu is NULL if the driver does not list it at all. */
void device_lost(const char *node, const struct gpu *gpu, int64_t slurm_index, struct span span,
                 struct findings *findings);

/* Whether it is an Xid that the node is likely to blame for, and not a program. */
bool device_is_fault(const struct event *event);

/* The events of one card, in any order. gpu is NULL if it is not known which card that is. */
void device_xids(const char *node, const struct gpu *gpu, const struct events *events,
                 struct findings *findings);

/* A process in a node's newest frame, on a GPU that no job holds. */
struct stray {
    struct process process;
    int64_t since_ms; /* from when its owner has had processes there without a break */
};

struct strays {
    VEC_MEMBERS(struct stray);
};

/* unheld is the time up to now in which the scheduler confirms that no job held the GPU. */
void device_strays(const struct frame *frame, int subject, const struct strays *strays,
                   struct span unheld, struct findings *findings);

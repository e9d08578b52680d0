/* The scheduler's side of the hub's state, and how a snapshot changes it. */
#pragma once

#include "hub/roster.h"
#include "model/snapshot.h"

struct hub;

struct schedule {
    int64_t polled_ms;       /* of the last snapshot of the queue; 0 if there has been none */
    int64_t history_ms;      /* accounting has been read up to here */
    struct snapshot layout;  /* all of a snapshot but its jobs */
    struct map nodes;        /* by name, into the layout */
    struct map coordinators; /* by user, likewise */
};

void schedule_load(struct schedule *schedule, struct store *store);
void schedule_free(struct schedule *schedule);
void schedule_apply(struct hub *hub, const struct snapshot *snapshot);

/* Of the briefing, only these outlast a restart: users are shown little without them. */
void schedule_save_parameters(struct hub *hub);
void schedule_recall_parameters(struct hub *hub);

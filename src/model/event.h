/* Something that happened on a node. The same thing again and again is one event, with a count. */
#pragma once

#include "base/clock.h"
#include "base/vec.h"
#include "model/gpu.h"

/* Stored. */
enum event_kind {
    EVENT_XID = 1,
    EVENT_DRIVER = 2,      /* another line of NVIDIA's drivers in the kernel's log */
    EVENT_SLURMD = 3,      /* a warning or an error in slurmd's log */
    EVENT_GPU_MISSING = 4, /* Slurm expects more GPUs than the driver has */
    EVENT_KIND_END
};

/* Past this many processes with the same Xid on a GPU, each within a minute of the newest, the Xid
 * is a storm. That has the pid below and no text, since its processes may be several users'. */
#define EVENT_FEW_PROCESSES 4
#define EVENT_PID_MANY (-1)

/* This Xid follows any kill, and so says nothing by itself. */
#define XID_TORN_DOWN 45

struct event {
    int64_t kind;
    int64_t first_ms, last_ms;

    /* How often a log told of it, and how often NVML did. Both may tell of the same Xid. */
    int64_t lines, notices;

    /* Where it was read, so that reading it again can be known for that. origin stands for one
     * boot's kernel log or one log file, and is 0 for none. Positions rise, and are above 0. */
    int64_t origin, first_position, last_position;

    int64_t code;         /* the Xid */
    int64_t pid;          /* 0 if unknown, or EVENT_PID_MANY */
    char bus[BUS_SIZE];   /* the card's, or empty */
    char uuid[UUID_SIZE]; /* likewise */
    int64_t instance;     /* the MIG GPU instance's id + 1, or 0 */
    char text[400];       /* the first line, as it was written */
};

struct events {
    VEC_MEMBERS(struct event);
};

extern const struct field event_fields[];

bool event_is_valid(const struct event *event);
int64_t event_count(const struct event *event);

/* Whether it concerns this card, or this slice of it. */
bool event_is_about(const struct event *event, const struct gpu *gpu);

/* How long after an event of the kind the same again still belongs to it. */
int64_t event_fold_gap_ms(int64_t kind);

/* Whether the two tell of the same thing, whenever it was and whichever process met it. */
bool event_is_alike(const struct event *a, const struct event *b);

/* Likewise, and within that gap of each other. */
bool event_is_near(const struct event *a, const struct event *b);

/* Makes a storm of an Xid. */
void event_forget_process(struct event *event);

/* Takes next into the event if it is the same thing again, within that gap. */
bool event_fold(struct event *event, const struct event *next);

/* Folds it into one of the events, or appends it. A storm takes in those that led up to it. */
void events_add(struct events *events, const struct event *event);

/* NULL for a kind that this release does not know. */
const char *event_kind_name(int64_t kind);

/* 0 for a name that is no kind's. */
enum event_kind event_kind_named(const char *name);

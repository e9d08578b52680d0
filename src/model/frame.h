/* A frame: what one node, or the scheduler, reported for one stretch of time. Each frame stands
 * alone, so any may be lost or read first. */
#pragma once

#include "base/vec.h"
#include "model/event.h"
#include "model/names.h"
#include "model/series.h"
#include "model/snapshot.h"

#define SLUID_SIZE 16

/* More jobs and devices than any node has. */
#define FRAME_MAX_PARTS 8192
#define FRAME_MAX_EVENTS 256

/* A sample's subject is a position in the frame's GPUs, or one of these. The second is its own
 * inverse. */
#define SUBJECT_NODE (-1)
#define SUBJECT_PART(position) (-2 - (int)(position))

/* What is added for this subject is dropped. */
#define SUBJECT_NONE INT32_MIN

struct sample {
    int subject;
    enum metric metric;
    struct point point;
};

/* Values of job_id that are not a job's id. */
#define OWNER_UNKNOWN (-1) /* the process's cgroup could not be read */
#define OWNER_NO_JOB 0     /* unless sluid is set */

/* The job that a process belongs to, by its cgroup. */
struct owner {
    int64_t job_id;
    char sluid[SLUID_SIZE];
};

struct process {
    int64_t gpu; /* a position in the frame's GPUs */
    int64_t pid;
    int64_t uid;          /* -1 if unknown */
    int64_t memory_bytes; /* on the GPU; -1 if unknown */
    struct owner owner;
    int64_t is_mps_client;
};

/* Stored. */
enum part_kind {
    PART_JOB = 1,
    PART_CPU = 2,
    PART_DISK = 3,
    PART_VOLUME = 4, /* a local file system */
    PART_INTERFACE = 5,
    PART_RDMA_PORT = 6,
    PART_NFS = 7,
    PART_LUSTRE = 8,
};

/* A job on the node, with the metrics of a job; or one device, with its own value of the node's
 * metrics. The hub keeps only the jobs. */
struct part {
    int64_t kind;
    char name[128];
    struct owner owner; /* of a job */
};

/* How `sweat stat` showed a frame that it recorded. All is empty in other frames. */
struct display {
    char recorded[32], shown[32]; /* the subsystems' letters */
    char style[16];
    char options[16];
    char separator[8];
    int64_t is_chosen; /* the subsystems were named, and are not the default ones */
};

/* Stored. */
enum health_status {
    HEALTH_OK = 0,
    HEALTH_ABSENT = 1,   /* there is nothing to read on this machine */
    HEALTH_DEGRADED = 2, /* some readings are missing */
    HEALTH_FAILED = 3,
};

struct health {
    char source[32];
    int64_t status;
    char message[256];
};

/* How much a frame's list of GPUs says about those that are not in it. Stored. */
enum gpu_listing {
    LISTING_UNSURE = 0,
    LISTING_COMPLETE = 1,  /* the driver has no other card or slice that works */
    LISTING_NO_DRIVER = 2, /* NVIDIA's is not installed, or not loaded */
};

struct frame {
    int64_t stream;   /* random, for one life of one sender */
    int64_t sequence; /* counts that stream's frames */
    int64_t start_ms;
    int64_t length_ms;
    char node[NAME_SIZE];
    int64_t listing;
    struct {
        VEC_MEMBERS(struct gpu);
    } gpus;
    struct {
        VEC_MEMBERS(struct sample);
    } samples;
    struct {
        VEC_MEMBERS(struct process);
    } processes;
    struct {
        VEC_MEMBERS(struct health);
    } health;
    struct {
        VEC_MEMBERS(struct part);
    } parts;
    struct events events;
    struct display display;
    struct snapshot *snapshot; /* owned; only in the scheduler's frames */

    /* What `sweat run` watched, as it stood at the frame's end; its id is 0 outside Slurm. Owned,
     * and NULL in other frames. */
    struct job *job;
};

/* Empties the frame and keeps its memory for the next one. */
void frame_clear(struct frame *frame);
void frame_free(struct frame *frame);
struct span frame_span(const struct frame *frame);

/* Moves the frame, and its events with it. */
void frame_shift(struct frame *frame, int64_t shift_ms);

/* The GPU's position, or -1. */
int frame_find_gpu(const struct frame *frame, const char *uuid);

/* The subject of the part of this kind and name, which is added if it is not there. */
int frame_part(struct frame *frame, enum part_kind kind, const char *name);
enum domain frame_domain(const struct frame *frame, int subject);

/* Adds another frame's GPUs, parts, samples, processes and events. A GPU that is there already is
 * passed over, with all that is said of it. */
void frame_merge(struct frame *into, const struct frame *from);

/* Adds the known points as samples. */
void frame_add_points(struct frame *frame, int subject, const struct points *points);

/* Adds a reading that covers the whole frame, unless it is outside the metric's range. */
void frame_add_value(struct frame *frame, int subject, enum metric metric, double value);

/* Collects one subject's samples. */
void frame_get_points(const struct frame *frame, int subject, struct points *points);

/* The mean of one metric; NAN if the frame has none. */
double frame_value(const struct frame *frame, int subject, enum metric metric);

/* Whether MPS clients, or processes of several jobs, are on the GPU. */
bool frame_gpu_is_shared(const struct frame *frame, int subject);

/* NULL if the source is not named. */
const struct health *frame_health(const struct frame *frame, const char *source);
void frame_add_health(struct frame *frame, const char *source, enum health_status status,
                      const char *message);
const char *health_status_name(int64_t status);

bool owner_is_a_job(const struct owner *owner);
bool owner_equal(const struct owner *a, const struct owner *b);
bool owner_is(const struct owner *owner, const struct job *job);

/* A frame: what one node, or the scheduler, reported for one stretch of time. Each frame stands
 * alone, so any may be lost or read first. */
#pragma once

#include "base/vec.h"
#include "model/names.h"
#include "model/series.h"
#include "model/snapshot.h"

#define UUID_SIZE 96
#define MODEL_SIZE 96
#define SLUID_SIZE 16

/* Values of slurm_index that are not an index. */
#define SLURM_INDEX_UNKNOWN (-1) /* Slurm's table could not be read */
#define SLURM_INDEX_NONE (-2)    /* Slurm does not hand out this card whole */

struct gpu {
    char uuid[UUID_SIZE];
    int64_t index; /* as nvidia-smi shows it */
    int64_t minor; /* N of /dev/nvidiaN; -1 if unknown */
    int64_t slurm_index;
    char model[MODEL_SIZE];
};

/* In a sample, in place of a GPU's position. */
#define SUBJECT_NODE (-1)

struct sample {
    int subject; /* a position in the frame's GPUs, or SUBJECT_NODE */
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

struct frame {
    int64_t stream;   /* random, for one life of one sender */
    int64_t sequence; /* counts that stream's frames */
    int64_t start_ms;
    int64_t length_ms;
    char node[NAME_SIZE];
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
    struct snapshot *snapshot; /* owned; only in the scheduler's frames */
};

/* Empties the frame and keeps its memory for the next one. */
void frame_clear(struct frame *frame);
void frame_free(struct frame *frame);
struct span frame_span(const struct frame *frame);

/* Adds the known points as samples. */
void frame_add_points(struct frame *frame, int subject, const struct points *points);

/* Adds a reading that covers the whole frame, unless it is outside the metric's range. */
void frame_add_value(struct frame *frame, int subject, enum metric metric, double value);

/* Collects one subject's samples. */
void frame_get_points(const struct frame *frame, int subject, struct points *points);
void frame_add_health(struct frame *frame, const char *source, enum health_status status,
                      const char *message);
const char *health_status_name(int64_t status);

bool owner_is_a_job(const struct owner *owner);
bool owner_is(const struct owner *owner, const struct job *job);

/* What one node has for a new job, and why the rest cannot be had. */
#pragma once

#include "outlook/scene.h"

/* Everything is in exactly one. */
enum use {
    USE_AVAILABLE,
    USE_RUNNING,
    USE_RESERVED,
    USE_STRANDED,
    USE_DOWN,
    USE_COUNT
};

/* In the order of VACANCY_UNITS. Memory is in bytes. */
enum vacancy_unit {
    UNIT_NODES,
    UNIT_CORES,
    UNIT_GPUS,
    UNIT_MEMORY
};

#define VACANCY_UNITS "nodes,cores,gpus,memory"

struct vacancy {
    const struct node *node;
    const struct supply *supply; /* NULL without GPUs */
    const struct sights *sights; /* NULL where nothing is known */
};

/* What a job would meet on the node, beyond its state. */
struct terms {
    bool is_closed;   /* none of the partitions that would take the job starts any */
    bool is_reserved; /* for others, at some time before the job's limit */
    bool is_whole;    /* the job takes whole nodes */
};

const char *vacancy_use_name(enum use use);

/* Fills in one for each of the node's GPUs, by Slurm's index. */
void vacancy_of_gpus(const struct vacancy *vacancy, struct terms terms, enum use *uses);
void vacancy_add(const struct vacancy *vacancy, struct terms terms, enum vacancy_unit unit,
                 int64_t amounts[USE_COUNT]);

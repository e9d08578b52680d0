/* Nodes by type, and what each can do for a job now. */
#pragma once

#include "base/map.h"
#include "model/snapshot.h"

struct kind {
    char *name; /* "h100:4, cpu=32, Mem=256000"; the memory is the least, in MiB */
    struct {
        VEC_MEMBERS(const struct node *);
    } nodes; /* never empty; the one with the least memory comes first */
};

/* A zeroed one is empty. It borrows its nodes. */
struct kinds {
    VEC_MEMBERS(struct kind *);
    struct map by_build;
};

void kinds_add(struct kinds *kinds, const struct node *node);

/* Makes the types, once all nodes are added: those with GPUs first, and then by name. */
void kinds_sort(struct kinds *kinds);
void kinds_free(struct kinds *kinds);

/* Appends the type of each of the node's GPUs, by Slurm's index; "gpu" where it has none. */
void kinds_of_gpus(const struct node *node, struct strings *types);

enum node_class {
    NODE_IDLE, /* it has no job; it may be powered down, or reserved */
    NODE_BUSY,
    NODE_DOWN, /* it will start no job, though it may still be running some */
    NODE_CLASS_COUNT
};

enum node_class kinds_class_of(const struct node *node);
bool kinds_node_has_jobs(const struct node *node);

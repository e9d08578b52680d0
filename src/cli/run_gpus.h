/* Which of the driver's GPUs a command may use. A device cgroup hides the others from the driver's
 * library already; CUDA_VISIBLE_DEVICES does not. */
#pragma once

#include "model/frame.h"
#include "sources/tasks.h"

/* Start it zeroed, but for the first two. */
struct run_gpus {
    const struct owner *owner; /* the command's job, if it has one */
    const struct tasks *tasks; /* the command's processes */
    struct strings adopted;    /* the UUIDs of those that are watched whatever the variable says */
    char unnamed[UUID_SIZE];   /* one that the command was seen on, against the variable */
    char stranger[UUID_SIZE];  /* one on which another program was seen */
};

/* Sets kept for each of the frame's GPUs, and notes in the frame what is not sure. A slice's card
 * is kept with it. */
void run_gpus_choose(struct run_gpus *gpus, struct frame *frame, bool kept[NODE_MAX_GPUS]);
void run_gpus_adopt(struct run_gpus *gpus, const char *uuid);

/* The library numbers the GPUs that it can see from 0. This gives them the node's numbers, or
 * failing that, numbers that differ. */
void run_gpus_renumber(struct frame *frame, const char *sysroot);
void run_gpus_free(struct run_gpus *gpus);

/* srun's tasks on one node. The first records. Slurm may hide each task's GPUs from the others, so
 * the others send it their readings until it says that it has them. They stay connected while their
 * commands run. */
#pragma once

#include "cli/run_gpus.h"
#include "cli/run_place.h"

/* The first task's side. */
struct run_tasks;

struct run_tasks *run_tasks_open(const struct run_place *place);

/* Accepts NULL. */
void run_tasks_close(struct run_tasks *tasks);

/* Adds to shared what the others read during the frame. Those GPUs that the frame has too are
 * adopted instead. */
void run_tasks_collect(struct run_tasks *tasks, const struct frame *frame, struct run_gpus *gpus,
                       struct frame *shared);

/* Takes no more: one that came now would be of the tasks' next command. */
void run_tasks_shut(struct run_tasks *tasks);

/* How many others have yet to say which GPUs they have, and how many are still running. */
int64_t run_tasks_unheard(const struct run_tasks *tasks);
int64_t run_tasks_running(const struct run_tasks *tasks);

/* Another task's side. Start it with both descriptors at -1. */
struct run_feed {
    int fd;
    int claim_fd;
    bool is_relieved; /* its readings are not needed */
};

/* Connects if it has not yet. Returns whether this task should read its GPUs: of the tasks that
 * plainly have the same ones, only one does. */
bool run_feed_is_wanted(struct run_feed *feed, const struct run_place *place, const char *sysroot);
void run_feed_send(struct run_feed *feed, const struct frame *frame);
void run_feed_close(struct run_feed *feed);

/* What was planted, as JSON. docs/simulation.md gives the keys. Jobs are written as they end, so a
 * long history takes little memory. A NULL truth is accepted, and notes nothing. */
#pragma once

#include "sim/cluster.h"

struct truth;

struct truth *truth_open(const char *path, int64_t seed, int64_t start_s, struct error *err);

/* Adds the jobs that still run and the spans that are still open, and frees the truth. */
int truth_close(struct truth *truth, const struct cluster *cluster, struct error *err);

/* A job that never started is left out. */
void truth_add_job(struct truth *truth, const struct task *task, int64_t until_s);

/* With the last job of a row that failed. Any other job is passed over. */
void truth_add_failures(struct truth *truth, const struct task *task, int64_t until_s);
void truth_add_fault(struct truth *truth, const char *kind, const struct seat *seat, int64_t from_s,
                     int64_t to_s, bool is_required);

/* Adds the frame that starts at now_s to the counts of the seat's job, before the card reports. */
void truth_count(const struct seat *seat, int64_t now_s, bool is_unheard);

/* Notes how the queue stands for the next frame. */
void truth_watch(struct truth *truth, const struct cluster *cluster);

/* What `sweat run` asks of Slurm. */
#pragma once

#include <sys/types.h>

#include "cli/run_place.h"

/* Call it before any thread starts. */
void run_slurm_prepare(void);

/* Appends the lines that a command prints. */
int run_slurm_ask(const char *const *argv, int stop_flag, struct strings *lines, struct error *err);

/* Sets a running job's end, which is 0 if it has none, and its time limit. Gives up when stop_flag
 * is raised. */
int run_slurm_ask_end(int64_t job_id, int stop_flag, int64_t *end_s, int64_t *limit_s,
                      struct error *err);

/* Finds the job that an srun has made, which was started in this session at job->start_s. Returns 1
 * and fills in the job once that runs, or 0 until then; -1 if there is no telling. */
int run_slurm_find_job(pid_t session, int stop_flag, struct job *job, struct error *err);

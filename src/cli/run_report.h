/* The one recorder of a command that reports. A thread has the job's other nodes recorded, and
 * prints the report shortly before the job's time is up: Slurm drops what a step writes after that,
 * and may kill a batch script's child without any signal first. */
#pragma once

#include <sys/types.h>

#include "cli/run_place.h"
#include "model/options.h"

struct run_report;

/* Borrows all. path is this recorder's own file, and session the command's. */
struct run_report *run_report_start(const struct run_place *place, const struct options *options,
                                    const char *base, const char *path, pid_t session);

/* Adds what Slurm has told of the job since. Returns whether its time is nearly up, so that frames
 * should be written as they come. */
bool run_report_update(struct run_report *report, struct job *job);

/* Whether the job's time is up. */
bool run_report_is_overdue(struct run_report *report);

/* Tells the other nodes that the command has ended. */
void run_report_end(struct run_report *report);

/* Waits a few seconds for the other nodes' recordings to end, or if it is patient, for as long as
 * they grow; meanwhile it sends a byte on alive_fd now and then. Then it prints on stdout. */
void run_report_print(struct run_report *report, bool is_patient, int alive_fd);

/* Accepts NULL. */
void run_report_close(struct run_report *report);

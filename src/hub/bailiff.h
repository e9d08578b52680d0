/* Carries out cancellations, with Slurm's commands on a thread of its own.
 *
 * It asks for the queue, hears each job that is due once more, commits the intent, and only then
 * runs scancel. What came of that is taken from the polls that follow, also after a crash, so
 * nothing is ever run twice. */
#pragma once

#include "hub/hub.h"
#include "model/docket.h"

/* Its commands give up when stop_flag is raised. */
struct bailiff *bailiff_create(int stop_flag);

/* Waits for its thread. */
void bailiff_destroy(struct bailiff *bailiff);

/* Raised while a result waits for bailiff_collect, which otherwise does nothing. */
int bailiff_flag(const struct bailiff *bailiff);
void bailiff_collect(struct hub *hub);

/* Unless it is busy, starts on the jobs that are due, or else sees whether the hub has the rights.
 */
void bailiff_set_out(struct hub *hub, bool has_due_jobs);

/* Between hub_begin and hub_end: records what came of a cancellation, once the scheduler shows it.
 */
void bailiff_settle(struct hub *hub, struct docket *docket, const struct run *run, int64_t now_ms);

/* Adds "operator" and "operator_problem". */
void bailiff_put_rights(const struct bailiff *bailiff, json_t *status);

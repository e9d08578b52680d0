/* What Slurm tells of a job only in a roundabout way. These take an item of `squeue --json` or of
 * `sacct --json`, and a job whose ids, name, user, nodes and counts have been read from it. */
#pragma once

#include "base/json.h"
#include "model/job.h"

/* Over all of its nodes; 0 if unknown. */
int64_t traits_memory_bytes(const json_t *item, const struct job *job);

/* Whether a person sits at it: a shell, or the server of a notebook or an editor. */
bool traits_is_interactive(const json_t *item, const struct job *job);

/* Sets output and errors. They are empty unless it is a batch job whose files are known. */
void traits_read_paths(const json_t *item, struct job *job);

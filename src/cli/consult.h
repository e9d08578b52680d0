/* Puts a question to one of the scheduler's views: through the hub, or else straight to Slurm. */
#pragma once

#include "cli/cli.h"
#include "outlook/scene.h"

/* --direct, with --json and --csv. */
extern const struct option_spec consult_options[];

/* flags names, joined by commas, the options that are the view's parameters; a switch becomes
 * "true". operand may be NULL. The answer has "source" ("hub" or "slurm") and "scheduler". On
 * failure it reports the cause, sets *status to the exit status, and returns NULL. */
json_t *consult(struct options *options, const struct command_spec *spec, const struct view *view,
                const char *operand, const char *flags, int *status);

/* Prints a line on where an answer came from, and how old the data is at a path such as
 * "scheduler". */
void consult_print_age(const json_t *answer, const char *path);

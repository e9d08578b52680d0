/* What `sweat` answers to the shells' completion scripts; see model/completion.h. */
#pragma once

#include "cli/cli.h"
#include "model/completion.h"

/* Offers the values that the command's table cannot tell, by the name of the argument: a metric for
 * METRIC, a job for ID or JOB, and so on. It prints no error, and waits two seconds at most. */
void complete_value(struct completion *completion, const struct command_spec *spec);

enum lookup {
    LOOKUP_NONE,
    LOOKUP_JOBS,
    LOOKUP_NODES,
    LOOKUP_PARTITIONS,
    LOOKUP_ACCOUNTS,
    LOOKUP_RULES
};

/* Offers what the hub or Slurm knows, if either answers at once. */
void complete_look_up(struct completion *completion, enum lookup lookup);

/* The files in completions/. */
extern const char complete_bash_script[], complete_zsh_script[];

/* Slurm's host lists, such as "gpu[01-03,07],rack[1-2]n[1-4]". */
#pragma once

#include "base/vec.h"

/* Appends the names in their written order. Fails past JOB_MAX_SIZE names, and then adds none. */
int hostlist_expand(const char *list, struct strings *names, struct error *err);

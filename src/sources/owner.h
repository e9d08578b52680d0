/* Which user and which Slurm job a process belongs to. Its cgroup tells: unlike its environment,
 * the user cannot change that. */
#pragma once

#include "model/frame.h"

/* Reads the text of /proc/PID/cgroup, version 1 or 2. */
struct owner owner_from_cgroups(const char *text);

/* Fills the process's uid and owner from its pid. */
void owner_look_up(int root_fd, struct process *process);

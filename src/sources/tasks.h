/* A job's CPU time and memory, added up over its processes, for sites whose cgroups do not account
 * for them. */
#pragma once

#include "sources/gauge.h"

/* The processes at one moment, by pid. Start it zeroed. */
struct tasks {
    VEC_MEMBERS(struct task);
    bool is_partial; /* some could not be read */
};

/* Reads every process in the cgroup's folder and below it. */
void tasks_read(struct tasks *tasks, struct gauge *gauge, const char *folder);

/* Reads a process and its descendants. */
void tasks_read_tree(struct tasks *tasks, struct gauge *gauge, int64_t pid);
void tasks_free(struct tasks *tasks);
bool tasks_has(const struct tasks *tasks, int64_t pid);

/* Resident memory. Pages that processes share count once for each. NAN if it is not known. */
double tasks_memory_bytes(const struct tasks *tasks);

/* CPU time between two readings, with that of the children that ended meanwhile. Likewise. It
 * notes in now what the next call must not count again. */
double tasks_cpu_seconds(const struct tasks *before, struct tasks *now);

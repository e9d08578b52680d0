/* Finds the cgroups of Slurm's jobs, in version 1 or 2. */
#pragma once

#include "sources/source.h"

/* What is read from a job's cgroup. In version 1 each has a tree of its own, or none. */
enum cgroup_use {
    CGROUP_CPU,
    CGROUP_MEMORY,
    CGROUP_CPUSET,
    CGROUP_PROCESSES,
    CGROUP_USES
};

struct job_cgroup {
    struct owner owner;
    bool is_v2;
    char *folders[CGROUP_USES]; /* under the system root; NULL where there is none */
};

/* Start it zeroed. */
struct cgroups {
    struct strings scopes; /* of version 2, as last found */
    int64_t searched_ms;
    bool has_slurm; /* Slurm has made cgroups here, whether or not it has jobs in them now */
    struct {
        VEC_MEMBERS(struct job_cgroup);
    } jobs;
};

/* Brings jobs up to date. Where several slurmds share the machine, only those of the agent's node
 * are taken, if it has a name. */
void cgroups_find(struct cgroups *cgroups, const struct source_config *config);
void cgroups_free(struct cgroups *cgroups);

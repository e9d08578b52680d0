#include "sources/cgroups.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "sources/owner.h"

#define ROOT "sys/fs/cgroup"
#define SCOPE "slurmstepd.scope"
#define MAX_JOBS 4096

/* A container's scope is as deep as docker.slice/docker-ID.scope/system.slice/SCOPE. */
#define SEARCH_DEPTH 4
#define SEARCH_MAX_FOLDERS 4096
#define SEARCH_AGAIN_MS MINUTE_MS

/* Any tree lists a job's processes, but only the freezer is sure to have them all. */
static const struct {
    const char *name;
    enum cgroup_use use;
} trees[] = {
    { "freezer", CGROUP_PROCESSES }, { "cpuacct", CGROUP_CPU },   { "cpu,cpuacct", CGROUP_CPU },
    { "memory", CGROUP_MEMORY },     { "cpuset", CGROUP_CPUSET }, { "devices", CGROUP_PROCESSES },
};

/* Whether name is the stem alone, or with this node's name on the given side. */
static bool is_ours(const char *name, const char *stem, const char *node, bool node_first)
{
    char *own = node_first ? xasprintf("%s_%s", node, stem) : xasprintf("%s_%s", stem, node);
    const char *found = strstr(name, own);
    const bool ours = text_equal(name, stem) || text_equal(name, own) ||
                      (!*node && found && (node_first ? text_equal(found, own) : found == name));

    free(own);
    return ours;
}

static void forget_jobs(struct cgroups *cgroups)
{
    vec_each (job, &cgroups->jobs) {
        for (enum cgroup_use use = 0; use < CGROUP_USES; use++)
            free(job->folders[use]);
    }
    cgroups->jobs.count = 0;
}

/* NULL if the folder is no job's. */
static struct job_cgroup *job_at(struct cgroups *cgroups, const char *folder)
{
    const struct owner owner = owner_from_cgroups(folder);

    if (!owner_is_a_job(&owner))
        return NULL;
    vec_each (job, &cgroups->jobs) {
        if (owner_equal(&job->owner, &owner))
            return job;
    }
    if (cgroups->jobs.count == MAX_JOBS)
        return NULL;
    vec_push(&cgroups->jobs)->owner = owner;
    return vec_last(&cgroups->jobs);
}

static void set_folder(struct job_cgroup *job, enum cgroup_use use, const char *folder)
{
    if (!job->folders[use])
        job->folders[use] = xstrdup(folder);
}

static void add_v1_jobs(struct cgroups *cgroups, int root_fd, const char *slurm,
                        enum cgroup_use use)
{
    struct strings users = { 0 };
    struct strings folders = { 0 };

    cgroups->has_slurm = true;
    file_list_folders(root_fd, slurm, &users);
    vec_each (user, &users)
        file_list_folders(root_fd, *user, &folders);
    vec_each (folder, &folders) {
        struct job_cgroup *job = job_at(cgroups, *folder);

        if (job) {
            set_folder(job, use, *folder);
            set_folder(job, CGROUP_PROCESSES, *folder);
        }
    }
    strings_free(&folders);
    strings_free(&users);
}

static void find_v1(struct cgroups *cgroups, const struct source_config *config)
{
    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        char *tree = xasprintf(ROOT "/%s", trees[i].name);
        struct strings folders = { 0 };

        file_list_folders(config->root_fd, tree, &folders);
        vec_each (folder, &folders) {
            if (is_ours(*folder + strlen(tree) + 1, "slurm", config->settings->node, false))
                add_v1_jobs(cgroups, config->root_fd, *folder, trees[i].use);
        }
        strings_free(&folders);
        free(tree);
    }
}

/* Only systemd's slices and scopes are looked into, and not the users', who name their own. */
static void search_scopes(struct cgroups *cgroups, const struct source_config *config, int depth)
{
    struct strings level = { 0 };

    strings_free(&cgroups->scopes);
    strings_add(&level, ROOT);
    while (depth-- > 0 && !cgroups->scopes.count) {
        struct strings below = { 0 };

        for (size_t i = 0; i < level.count && below.count < SEARCH_MAX_FOLDERS; i++)
            file_list_folders(config->root_fd, level.items[i], &below);
        strings_free(&level);
        vec_each (folder, &below) {
            const char *name = strrchr(*folder, '/') + 1;

            if (is_ours(name, SCOPE, config->settings->node, true))
                strings_add(&cgroups->scopes, *folder);
            else if ((strstr(name, ".slice") || strstr(name, ".scope")) &&
                     !text_equal(name, "user.slice") && !strstr(name, SCOPE))
                strings_add(&level, *folder);
        }
        strings_free(&below);
    }
    strings_free(&level);
}

static void find_v2(struct cgroups *cgroups, const struct source_config *config)
{
    const bool is_due =
        !cgroups->searched_ms || clock_steady_ms() - cgroups->searched_ms >= SEARCH_AGAIN_MS;
    struct strings folders = { 0 };

    /* The usual place is cheap to look in, so a slurmd that has just started is found at once. */
    if (is_due || !cgroups->scopes.count)
        search_scopes(cgroups, config, is_due ? SEARCH_DEPTH : 2);
    if (is_due)
        cgroups->searched_ms = clock_steady_ms();
    vec_each (scope, &cgroups->scopes)
        cgroups->has_slurm |= file_list_folders(config->root_fd, *scope, &folders) == 0;
    vec_each (folder, &folders) {
        struct job_cgroup *job = job_at(cgroups, *folder);

        if (!job || job->folders[CGROUP_PROCESSES])
            continue;
        job->is_v2 = true;
        for (enum cgroup_use use = 0; use < CGROUP_USES; use++)
            set_folder(job, use, *folder);
    }
    strings_free(&folders);
}

void cgroups_find(struct cgroups *cgroups, const struct source_config *config)
{
    forget_jobs(cgroups);
    cgroups->has_slurm = false;
    if (faccessat(config->root_fd, ROOT "/cgroup.controllers", F_OK, 0) < 0)
        find_v1(cgroups, config);
    find_v2(cgroups, config);
}

void cgroups_free(struct cgroups *cgroups)
{
    forget_jobs(cgroups);
    vec_free(&cgroups->jobs);
    strings_free(&cgroups->scopes);
}

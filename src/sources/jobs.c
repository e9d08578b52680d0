/* Each Slurm job's CPU and memory on this node: from its cgroup where that accounts for them, and
 * else from its processes. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "sources/cgroups.h"
#include "sources/tasks.h"

struct jobs_state {
    struct gauge *gauge;
    struct cgroups cgroups;
    struct map tasks; /* by job, of struct tasks at the last frame */
    int64_t read_ms;
};

struct round {
    struct jobs_state *state;
    struct frame *frame;
    struct map tasks;
    double seconds;   /* since the last frame; NAN if that was too long ago */
    double node_cpus; /* NAN if unknown */
    bool is_partial;
};

static void *jobs_open(const struct source_config *config)
{
    struct jobs_state *state = xcalloc(1, sizeof(*state));

    state->gauge = gauge_open(config);
    return state;
}

static void release_tasks(void *tasks)
{
    tasks_free(tasks);
    free(tasks);
}

static void jobs_close(void *context)
{
    struct jobs_state *state = context;

    map_free(&state->tasks, release_tasks);
    cgroups_free(&state->cgroups);
    gauge_close(state->gauge);
    free(state);
}

/* The number after the key in the file, or with no key the first in it. */
static uint64_t read_number(struct gauge *gauge, const struct job_cgroup *job, enum cgroup_use use,
                            const char *file, const char *key)
{
    const char *text =
        job->folders[use] ? gauge_read(gauge, NULL, "%s/%s", job->folders[use], file) : NULL;

    return !text ? COUNTER_UNKNOWN : key ? counter_find(text, key) : counter_scan(&text);
}

/* From a list such as 0-3,8, or NULL. */
static double count_listed(const char *at)
{
    double count = 0;
    int64_t first;

    while (at && number_scan(&at, &first)) {
        int64_t last = first;

        if (text_skip(&at, "-") && (!number_scan(&at, &last) || last < first))
            return NAN;
        count += (double)(last - first + 1);
        text_skip(&at, ",");
    }
    return count ? count : NAN;
}

/* A cgroup that does not confine the job has an empty list. */
static double count_cpus(struct gauge *gauge, const struct job_cgroup *job)
{
    const char *folder = job->folders[CGROUP_CPUSET];

    return count_listed(folder ? gauge_read(gauge, NULL, "%s/cpuset.cpus", folder) : NULL);
}

/* NAN if the cgroup does not account for memory. It is negative if the cache grew between the two
 * readings, and no metric takes that. */
static double working_set_bytes(struct gauge *gauge, const struct job_cgroup *job)
{
    const double charged = counter_value(read_number(
        gauge, job, CGROUP_MEMORY, job->is_v2 ? "memory.current" : "memory.usage_in_bytes", NULL));
    const double cold =
        counter_value(read_number(gauge, job, CGROUP_MEMORY, "memory.stat",
                                  job->is_v2 ? "inactive_file " : "total_inactive_file "));

    return charged - cold;
}

static struct tasks *read_tasks(struct round *round, const struct job_cgroup *job, const char *name)
{
    struct tasks *tasks = map_get(&round->tasks, name);

    if (!tasks) {
        tasks = xcalloc(1, sizeof(*tasks));
        tasks_read(tasks, round->state->gauge, job->folders[CGROUP_PROCESSES]);
        map_put(&round->tasks, name, tasks);
    }
    return tasks;
}

static double cpus_used(struct round *round, const struct job_cgroup *job, const char *name)
{
    struct gauge *gauge = round->state->gauge;
    const uint64_t time = job->is_v2
                              ? read_number(gauge, job, CGROUP_CPU, "cpu.stat", "usage_usec ")
                              : read_number(gauge, job, CGROUP_CPU, "cpuacct.usage", NULL);
    const struct tasks *before = map_get(&round->state->tasks, name);
    struct tasks *now;

    if (time != COUNTER_UNKNOWN)
        return meters_take(&gauge->meters, name, &time, 1).of[0] / (job->is_v2 ? 1e6 : 1e9);
    now = read_tasks(round, job, name);
    return before && now->count ? tasks_cpu_seconds(before, now) / round->seconds : NAN;
}

static void add_job(struct round *round, const struct job_cgroup *job)
{
    struct gauge *gauge = round->state->gauge;
    struct frame *frame = round->frame;
    const double cpu_count = count_cpus(gauge, job);
    const double most_cpus = fmin(cpu_count, round->node_cpus);
    double memory = working_set_bytes(gauge, job);
    const struct tasks *tasks;
    char name[SLUID_SIZE];
    double cpus;
    int subject;

    if (*job->owner.sluid)
        text_copy(name, sizeof(name), job->owner.sluid);
    else
        snprintf(name, sizeof(name), "%" PRId64, job->owner.job_id);
    cpus = cpus_used(round, job, name);
    if (isnan(memory))
        memory = tasks_memory_bytes(read_tasks(round, job, name));
    tasks = map_get(&round->tasks, name);
    round->is_partial |=
        tasks && tasks->is_partial && gauge_exists(gauge, "%s", job->folders[CGROUP_PROCESSES]);
    /* Version 1 leaves the cgroups of some jobs behind. */
    if (tasks && !tasks->count && !(memory > 0) && isnan(cpus))
        return;
    /* Time comes in ticks, so a little too much is no fault. */
    if (cpus > most_cpus)
        cpus = cpus <= 1.25 * most_cpus ? most_cpus : NAN;
    subject = frame_part(frame, PART_JOB, name);
    frame->parts.items[SUBJECT_PART(subject)].owner = job->owner;
    frame_add_value(frame, subject, METRIC_JOB_CPU_UTIL, 100 * cpus / cpu_count);
    frame_add_value(frame, subject, METRIC_JOB_CPU_USED, cpus);
    frame_add_value(frame, subject, METRIC_JOB_CPU_COUNT, cpu_count);
    frame_add_value(frame, subject, METRIC_JOB_MEM_USED, memory);
    /* "No limit" is a word in version 2, and out of range in version 1. */
    frame_add_value(
        frame, subject, METRIC_JOB_MEM_LIMIT,
        counter_value(read_number(gauge, job, CGROUP_MEMORY,
                                  job->is_v2 ? "memory.max" : "memory.limit_in_bytes", NULL)));
}

static enum health_status jobs_sample(void *context, struct frame *frame, struct error *err)
{
    struct jobs_state *state = context;
    struct round round = { state, .frame = frame };
    const struct meters *meters = &state->gauge->meters;

    cgroups_find(&state->cgroups, state->gauge->config);
    gauge_begin(state->gauge, frame);
    round.seconds = meters->now_ms - state->read_ms <= meters->longest_ms
                        ? (double)(meters->now_ms - state->read_ms) / SECOND_MS
                        : NAN;
    state->read_ms = meters->now_ms;
    round.node_cpus =
        count_listed(gauge_read(state->gauge, NULL, "sys/devices/system/cpu/present"));
    vec_each (job, &state->cgroups.jobs)
        add_job(&round, job);
    map_free(&state->tasks, release_tasks);
    state->tasks = round.tasks;
    if (round.is_partial)
        return source_fault(
            err, "some jobs' processes are hidden; run as root, in the host's PID namespace");
    if (state->cgroups.has_slurm)
        return HEALTH_OK;
    error_format(err, "no cgroup of Slurm's; they need ProctrackType=proctrack/cgroup");
    return HEALTH_ABSENT;
}

const struct source_ops jobs_source = {
    .name = "jobs",
    .may_block = true,
    .needs_baseline = true,
    .open = jobs_open,
    .sample = jobs_sample,
    .close = jobs_close,
};

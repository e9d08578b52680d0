#include "cli/run_place.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "base/user.h"
#include "model/hostlist.h"
#include "sources/sampler.h"

/* Higher ones are Slurm's own: the batch script, or the shell of salloc. */
#define LAST_STEP 0xffffffef

#define COMMAND_MAX_BYTES 200
#define MOST_MIB (INT64_C(1) << 40)

const char *run_variable(const char *name)
{
    const char *value = getenv(name);

    return value ? value : "";
}

int64_t run_variable_number(const char *name)
{
    int64_t value = 0;

    return number_parse(run_variable(name), 0, UINT32_MAX, &value) ? value : 0;
}

/* The list of CPUs, such as "8(x2),4", is in the order of the whole job's nodes. */
static int64_t count_cpus(const struct map *wanted)
{
    const char *at = run_variable("SLURM_JOB_CPUS_PER_NODE");
    struct strings nodes = { 0 };
    struct error ignored;
    int64_t total = 0;
    int64_t each = 0;
    int64_t left = 0;

    hostlist_expand(run_variable("SLURM_JOB_NODELIST"), &nodes, &ignored);
    vec_each (node, &nodes) {
        if (left <= 0) {
            left = 1;
            if (!number_scan(&at, &each) || each > UINT32_MAX ||
                (text_skip(&at, "(x") && !number_scan(&at, &left))) {
                total = 0;
                break;
            }
            at += strspn(at, "),");
        }
        left--;
        total += map_get(wanted, *node) ? each : 0;
    }
    strings_free(&nodes);
    return total <= UINT32_MAX ? total : 0;
}

/* Returns whether this node is one of them. */
static bool take_nodes(struct run_place *place, const char *list)
{
    struct job *job = &place->job;
    struct strings nodes = { 0 };
    struct map names = { 0 };
    struct error ignored;
    double mib;
    bool is_here;

    hostlist_expand(list, &nodes, &ignored);
    vec_each (node, &nodes)
        map_put(&names, *node, *node);
    is_here = map_get(&names, run_variable("SLURMD_NODENAME"));
    job->nodes = xstrdup(nodes.count ? list : place->node);
    job->node_count = max64((int64_t)nodes.count, 1);
    job->cpu_count = count_cpus(&names);
    mib = (double)run_variable_number("SLURM_MEM_PER_NODE") * (double)job->node_count;
    if (mib == 0)
        mib = (double)run_variable_number("SLURM_MEM_PER_CPU") * (double)job->cpu_count;
    job->memory_bytes = mib < (double)MOST_MIB ? (int64_t)mib << 20 : 0;
    map_free(&names, NULL);
    is_here |= !nodes.count;
    strings_free(&nodes);
    return is_here;
}

static void take_job(struct job *job)
{
    const int64_t start_s = run_variable_number("SLURM_JOB_START_TIME");
    const int64_t end_s = run_variable_number("SLURM_JOB_END_TIME");

    job->name = xstrdup(run_variable("SLURM_JOB_NAME"));
    job->cluster = xstrdup(run_variable("SLURM_CLUSTER_NAME"));
    job->account = xstrdup(run_variable("SLURM_JOB_ACCOUNT"));
    job->partition = xstrdup(run_variable("SLURM_JOB_PARTITION"));
    job->qos = xstrdup(run_variable("SLURM_JOB_QOS"));
    job->restarts = run_variable_number("SLURM_RESTART_COUNT");
    job->array_id = run_variable_number("SLURM_ARRAY_JOB_ID");
    job->array_task = job->array_id ? run_variable_number("SLURM_ARRAY_TASK_ID") : -1;
    job->time_limit_s = start_s && end_s > start_s ? end_s - start_s : 0;
}

static void take_step(struct run_place *place, int64_t step, const char *follow)
{
    const struct job *job = &place->job;

    place->role = follow ? ROLE_COMPANION : ROLE_TASK;
    place->local_task = run_variable_number("SLURM_LOCALID");
    for (const char *at = run_variable("SLURM_GTIDS"); *at; at++)
        place->local_task_count += *at == ',';
    place->reports = !follow && !place->local_task && !run_variable_number("SLURM_NODEID");
    place->is_the_task = run_variable_number("SLURM_TASK_PID") == getpid();
    take_nodes(place, run_variable(follow ? "SLURM_JOB_NODELIST" : "SLURM_STEP_NODELIST"));
    snprintf(place->label, sizeof(place->label), "%" PRId64 ".%" PRId64, job->job_id, step);
    snprintf(place->id, sizeof(place->id), "%.64s/%s/%" PRId64, job->cluster, place->label,
             job->restarts);
}

static void take_command(struct run_place *place, const struct strings *command)
{
    struct buf name = { 0 };

    vec_each (word, command)
        buf_join(&name, " ", *word);
    place->job.name = xstrndup(buf_text(&name), COMMAND_MAX_BYTES);
    buf_free(&name);
    /* Outside a job, srun makes one. Its nodes are found later. */
    place->is_elsewhere = command->count && text_equal(basename(command->items[0]), "srun");
    place->role = place->is_elsewhere ? ROLE_LAUNCHER : ROLE_ALONE;
    place->job.nodes = xstrdup(place->is_elsewhere ? "" : place->node);
    place->job.node_count = !place->is_elsewhere;
}

void run_place_find(struct run_place *place, const struct strings *command, const char *follow)
{
    struct job *job = &place->job;
    int64_t step;

    *place = (struct run_place){ .reports = true, .local_task_count = 1 };
    *job = (struct job){ .job_id = run_variable_number("SLURM_JOB_ID"),
                         .start_s = clock_now_ms() / SECOND_MS,
                         .state = xstrdup("RUNNING"),
                         .user = user_name(getuid()),
                         .uid = getuid(),
                         .exit_code = -1,
                         .array_task = -1 };
    sampler_name_host(place->node);
    if (job->job_id && name_is_valid(run_variable("SLURMD_NODENAME")))
        text_copy(place->node, sizeof(place->node), run_variable("SLURMD_NODENAME"));
    if (!name_is_valid(place->node))
        text_copy(place->node, sizeof(place->node), "localhost");
    if (job->job_id)
        take_job(job);
    if (!job->job_id) {
        take_command(place, command);
    } else if (number_parse(run_variable("SLURM_STEP_ID"), 0, LAST_STEP, &step)) {
        take_step(place, step, follow);
    } else {
        place->is_elsewhere = !take_nodes(place, run_variable("SLURM_JOB_NODELIST"));
        place->role = place->is_elsewhere || job->node_count > 1 ? ROLE_LAUNCHER : ROLE_ALONE;
        snprintf(place->label, sizeof(place->label), "%" PRId64, job->job_id);
    }
    job_fill(job);
    if (follow) {
        text_copy(place->id, sizeof(place->id), follow);
        place->reports = false;
    } else if (place->role != ROLE_TASK) {
        snprintf(place->id, sizeof(place->id), "%016" PRIx64, number_random());
    }
}

void run_place_free(struct run_place *place)
{
    job_free(&place->job);
}

#include "slurm/decode.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <sys/wait.h>

#include "base/number.h"
#include "base/text.h"
#include "model/hostlist.h"
#include "slurm/gres.h"
#include "slurm/reply.h"
#include "slurm/traits.h"

static char *text_at(const json_t *item, const char *path)
{
    return xstrdup(json_text_at(item, path));
}

static char *reason_at(const json_t *item, const char *path)
{
    const char *reason = json_text_at(item, path);

    return xstrdup(text_equal(reason, "None") ? "" : reason);
}

/* Later releases give a base state and its flags. 22.05 gives one word, in which a flag hides the
 * base state. */
static char *state_at(const json_t *item, const char *path, bool has_gpus_now)
{
    struct buf words = { 0 };
    const char *all;
    char *state;

    reply_state(&words, item, path);
    all = buf_text(&words);
    if (text_equal(all, "CONFIGURING") || text_equal(all, "RESIZING") ||
        text_equal(all, "STOPPED") || (text_equal(all, "SIGNALING") && has_gpus_now))
        state = xstrdup("RUNNING");
    else if ((text_list_has(all, "COMPLETING") && text_lists_meet(all, "PENDING,REQUEUED")) ||
             text_equal(all, "STAGE_OUT") || text_equal(all, "SIGNALING"))
        state = xstrdup("COMPLETING");
    else if (text_lists_meet(all, "REQUEUED,REQUEUE_HOLD,REQUEUE_FED,SPECIAL_EXIT,RESV_DEL_HOLD"))
        state = xstrdup("PENDING");
    else
        state = xstrndup(all, strcspn(all, ","));
    buf_free(&words);
    return state;
}

/* A raw wait status up to 23.02, and then an object. */
static int64_t exit_code_of(const json_t *item, const struct job *job)
{
    const json_t *value = json_object_get(item, "exit_code");
    int64_t signal = reply_count(value, "signal.id") + reply_count(value, "signal.signal_id");
    int64_t code = reply_number(value, "return_code", -1);

    if (!json_object_get(value, "status")) {
        const int status = (int)(reply_count(item, "exit_code") & 0xffff);

        signal = WTERMSIG(status);
        code = WEXITSTATUS(status);
    }
    if (!job_is_over(job) || !job->start_s || text_equal(job->state, "COMPLETING"))
        return -1;
    if (signal)
        return signal <= 64 ? 128 + signal : -1;
    /* 22.05's sacct says 0 whatever a failed job returned. */
    return code > 255 || (code == 0 && !text_equal(job->state, "COMPLETED")) ? -1 : code;
}

/* Slurm sets the times of a job that never ran, and estimates those that are still to come. */
static void settle_times(struct job *job)
{
    if (job_is_pending(job) || text_equal(job->nodes, "None assigned"))
        xreplace(&job->nodes, "");
    if (!*job->nodes)
        job->start_s = 0;
    if (!job_is_over(job))
        job->end_s = 0;
}

/* Before 23.11, Slurm gives a count of shards or MPS units and not what a card has of them. */
static double share_of(const struct gres *gres, const struct node *node)
{
    const bool shards = text_equal(gres->name, "shard");
    const int64_t units = !node ? 0 : shards ? node->shard_count : node->mps_count;
    const double held = (double)gres->count / (double)gres->devices.count;

    if (!units || !node->gpu_count || !gres->count)
        return 1;
    return fmin(held * (double)node->gpu_count / (double)units, 1);
}

static void add_holdings(struct job *job, const char *node, const struct gres_list *list,
                         const struct map *nodes)
{
    vec_each (gres, list) {
        const bool whole = text_equal(gres->name, "gpu");

        if (!gres_is_gpu_or_part(gres))
            continue;
        vec_each (device, &gres->devices) {
            const double share = whole ? 1 : device->share;

            job_hold(job, node, device->index,
                     share ? share : share_of(gres, map_get(nodes, node)));
        }
    }
}

/* gres_detail has one entry for each node, in the nodes' order. Returns how many GPUs it counts. */
static int64_t read_gres_detail(const json_t *item, const struct map *known, struct job *job,
                                struct buf *types)
{
    const json_t *details = json_object_get(item, "gres_detail");
    struct strings nodes = { 0 };
    struct error ignored;
    int64_t count = 0;
    size_t whole = 0;

    if (json_array_size(details))
        hostlist_expand(job->nodes, &nodes, &ignored);
    for (size_t i = 0; i < json_array_size(details); i++) {
        const char *detail = json_string_value(json_array_get(details, i));
        struct gres_list list = gres_parse(detail ? detail : "");

        count += gres_count(&list, "gpu");
        gres_add_gpu_types(&list, types);
        /* With entries missing, there is no telling which node each is about. */
        if (i < nodes.count && nodes.count == json_array_size(details))
            add_holdings(job, nodes.items[i], &list, known);
        gres_free(&list);
    }
    vec_each (holding, &job->holdings)
        whole += holding->share == 1;
    if ((int64_t)whole < count)
        job_drop_holdings(job);
    strings_free(&nodes);
    return max64(count, (int64_t)job->holdings.count);
}

static int64_t gpus_in_tres(const char *tres, struct buf *types)
{
    struct gres_list list = gres_parse(tres);
    const int64_t count = gres_count_tres_gpus(&list);

    gres_add_gpu_types(&list, types);
    gres_free(&list);
    return count;
}

/* The first of these that names any GPU counts. Sites that leave gres/gpu out of their accounting
 * have only the last three. */
static void read_gpus(const json_t *item, const struct map *nodes, struct job *job)
{
    const struct {
        const char *key;
        int64_t times;
    } sources[] = {
        { "tres_alloc_str", 1 },
        { "tres_req_str", 1 },
        { "tres_per_job", 1 },
        { "tres_per_node", min64(job->node_count, JOB_MAX_SIZE) },
        { "tres_per_task", min64(reply_count(item, "tasks"), JOB_MAX_SIZE) },
    };
    struct buf types = { 0 };

    job->gpu_count = read_gres_detail(item, nodes, job, &types);
    for (size_t i = 0; i < COUNT_OF(sources) && !job->gpu_count; i++)
        job->gpu_count =
            gpus_in_tres(json_text_at(item, sources[i].key), &types) * max64(sources[i].times, 1);
    job->gpu_type = buf_take(&types);
}

/* The list in "nodes" shrinks while a job completes; job_resources keeps the whole. */
static char *queued_nodes(const json_t *item, const struct job *job)
{
    const char *nodes = json_text_at(item, "job_resources.nodes.list");

    if (!*nodes)
        nodes = json_text_at(item, "job_resources.nodes");
    return job_is_over(job) && *nodes ? xstrdup(nodes) : text_at(item, "nodes");
}

static void read_common(const json_t *item, struct job *job)
{
    job->cluster = text_at(item, "cluster");
    if (!*job->cluster)
        xreplace(&job->cluster, "cluster");
    job->job_id = reply_count(item, "job_id");
    job->name = text_at(item, "name");
    job->account = text_at(item, "account");
    job->partition = text_at(item, "partition");
    job->qos = text_at(item, "qos");
    job->restarts = reply_count(item, "restart_cnt");
}

/* One odd job must not hide the rest, and a user can ask for any number of GPUs. */
static int finish_job(const json_t *item, struct job *job, struct error *err)
{
    job->gpu_count = min64(job->gpu_count, JOB_MAX_SIZE);
    job->node_count = min64(job->node_count, JOB_MAX_SIZE);
    job->cpu_count = min64(job->cpu_count, UINT32_MAX);
    job->memory_bytes = traits_memory_bytes(item, job);
    job->is_interactive = traits_is_interactive(item, job);
    traits_read_paths(item, job);
    job->mail_user = xstrdup(json_text_at(item, "mail_user"));
    job_fill(job);
    return job_validate(job, err);
}

int decode_queued_job(const json_t *item, const struct map *nodes, struct jobs *jobs,
                      struct error *err)
{
    struct job *job = vec_push(jobs);

    read_common(item, job);
    job->state = state_at(item, "job_state", json_array_size(json_at(item, "gres_detail")));
    job->reason = reason_at(item, "state_reason");
    job->user = text_at(item, "user_name");
    job->uid = reply_number(item, "user_id", -1);
    job->nodes = queued_nodes(item, job);
    job->node_count = reply_count(item, "node_count");
    job->cpu_count = reply_count(item, "cpus");
    job->submit_s = reply_count(item, "submit_time");
    job->start_s = reply_count(item, "start_time");
    job->end_s = reply_count(item, "end_time");
    job->time_limit_s = reply_time_limit_s(item, "time_limit");
    job->array_id = reply_count(item, "array_job_id");
    job->array_task = job->array_id ? reply_number(item, "array_task_id", -1) : -1;
    job->array_waiting = text_at(item, "array_task_string");
    job->het_id = reply_count(item, "het_job_id");
    job->het_offset = reply_count(item, "het_job_offset");
    job->sluid = text_at(item, "step_id.sluid");
    settle_times(job);
    job->switched_s = job->start_s ? reply_count(item, "suspend_time") : 0;
    if (job->switched_s)
        job->suspended_s =
            max64(job->switched_s - job->start_s - reply_count(item, "pre_sus_time"), 0);
    job->exit_code = exit_code_of(item, job);
    read_gpus(item, nodes, job);
    if (finish_job(item, job, err) < 0)
        return error_wrap(err, "cannot decode the queue");
    return 0;
}

/* 22.05's accounting gives an array's tasks as a mask, such as 0x3E. */
static char *task_list(const char *tasks)
{
    struct buf list = { 0 };
    int64_t first = -1;
    int64_t bits;

    if (!text_skip(&tasks, "0x"))
        return xstrdup(tasks);
    bits = 4 * (int64_t)strspn(tasks, "0123456789abcdefABCDEF");
    for (int64_t bit = 0; bit <= bits; bit++) {
        const int digit = bit < bits ? tolower((unsigned char)tasks[(bits - 1 - bit) / 4]) : '0';
        const bool set = (digit <= '9' ? digit - '0' : digit - 'a' + 10) >> bit % 4 & 1;

        if (set && first < 0)
            first = bit;
        if (set || first < 0)
            continue;
        buf_printf(&list, "%s%" PRId64, list.length ? "," : "", first);
        if (bit - 1 > first)
            buf_printf(&list, "-%" PRId64, bit - 1);
        first = -1;
    }
    return buf_take(&list);
}

static void read_past_resources(const json_t *item, struct job *job)
{
    const json_t *resources = json_at(item, job->start_s ? "tres.allocated" : "tres.requested");
    const json_t *resource;
    struct buf tres = { 0 };
    struct buf types = { 0 };
    size_t i;

    json_array_foreach (resources, i, resource) {
        const char *type = json_text_at(resource, "type");
        const int64_t count = reply_count(resource, "count");

        if (text_equal(type, "cpu"))
            job->cpu_count = count;
        else if (text_equal(type, "node"))
            job->node_count = count;
        else if (text_equal(type, "gres"))
            buf_printf(&tres, "%s=%" PRId64 ",", json_text_at(resource, "name"), count);
    }
    job->gpu_count = gpus_in_tres(buf_text(&tres), &types);
    job->gpu_type = buf_take(&types);
    buf_free(&tres);
}

/* A run that ended in a requeue has only that flag, which from 23.11 comes after "PENDING". */
static char *past_state(const json_t *item)
{
    struct buf words = { 0 };
    bool requeued;

    reply_state(&words, item, "state.current");
    requeued = text_list_has(buf_text(&words), "REQUEUED");
    buf_free(&words);
    return requeued ? xstrdup("REQUEUED") : state_at(item, "state.current", false);
}

int decode_past_job(const json_t *item, struct jobs *jobs, struct error *err)
{
    struct job job = { .state = past_state(item), .uid = -1 };

    job.end_s = reply_count(item, "time.end");
    if (!job_is_over(&job) || !job.end_s) {
        job_free(&job);
        return 0;
    }
    read_common(item, &job);
    job.user = text_at(item, "user");
    job.nodes = text_at(item, "nodes");
    job.submit_s = reply_count(item, "time.submission");
    job.start_s = reply_count(item, "time.start");
    job.suspended_s = reply_count(item, "time.suspended");
    job.time_limit_s = reply_time_limit_s(item, "time.limit");
    job.array_id = reply_count(item, "array.job_id");
    job.array_task = job.array_id ? reply_number(item, "array.task_id", -1) : -1;
    job.array_waiting = task_list(job.array_task < 0 ? json_text_at(item, "array.task") : "");
    job.het_id = reply_count(item, "het.job_id");
    job.het_offset = reply_count(item, "het.job_offset");
    job.sluid = text_at(item, "sluid");
    settle_times(&job);
    job.exit_code = exit_code_of(item, &job);
    read_past_resources(item, &job);
    if (finish_job(item, &job, err) < 0) {
        job_free(&job);
        return -1;
    }
    *vec_push(jobs) = job;
    return 0;
}

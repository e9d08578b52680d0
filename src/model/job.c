#include "model/job.h"

#include <inttypes.h>
#include <strings.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "model/fields.h"
#include "model/names.h"

#define BAD_ID "its id or CPU count is missing or out of range"
#define BAD_TIME "a time is missing or out of range"

enum {
    RECORD_FIELDS = 1,
    RECORD_HOLDING = 2,
};

#define JOB(member) FIELD(struct job, member)
static const struct field job_fields[] = {
    JOB(cluster),        JOB(job_id),    JOB(submit_s),   JOB(start_s),       JOB(end_s),
    JOB(state),          JOB(reason),    JOB(name),       JOB(user),          JOB(uid),
    JOB(account),        JOB(partition), JOB(qos),        JOB(nodes),         JOB(node_count),
    JOB(cpu_count),      JOB(gpu_count), JOB(gpu_type),   JOB(time_limit_s),  JOB(exit_code),
    JOB(restarts),       JOB(array_id),  JOB(array_task), JOB(array_waiting), JOB(het_id),
    JOB(het_offset),     JOB(sluid),     JOB(switched_s), JOB(suspended_s),   JOB(memory_bytes),
    JOB(is_interactive), JOB(output),    JOB(errors),     JOB(mail_user),     FIELDS_END,
};

static const struct field holding_fields[] = {
    FIELD(struct holding, node),
    FIELD(struct holding, slurm_index),
    FIELD(struct holding, share),
    FIELDS_END,
};

static const struct {
    const char *name;
    const char *abbreviation;
} states[] = {
    { "PENDING", "PD" },    { "RUNNING", "R" },         { "SUSPENDED", "S" },
    { "COMPLETING", "CG" }, { "COMPLETED", "CD" },      { "CANCELLED", "CA" },
    { "FAILED", "F" },      { "TIMEOUT", "TO" },        { "NODE_FAIL", "NF" },
    { "PREEMPTED", "PR" },  { "OUT_OF_MEMORY", "OOM" }, { "BOOT_FAIL", "BF" },
    { "DEADLINE", "DL" },   { "REQUEUED", "RQ" },       { "ENDED", "ENDED" },
};

void job_fill(struct job *job)
{
    fields_fill(job_fields, job);
}

void job_hold(struct job *job, const char *node, int64_t slurm_index, double share)
{
    *vec_push(&job->holdings) = (struct holding){ xstrdup(node), slurm_index, share };
}

void job_copy(struct job *to, const struct job *from)
{
    *to = (struct job){ 0 };
    fields_copy(job_fields, to, from);
    vec_each (holding, &from->holdings)
        job_hold(to, holding->node, holding->slurm_index, holding->share);
}

bool job_equal_but_holdings(const struct job *a, const struct job *b)
{
    return fields_equal(job_fields, a, b);
}

void job_drop_holdings(struct job *job)
{
    vec_each (holding, &job->holdings)
        fields_free(holding_fields, holding);
    vec_free(&job->holdings);
}

void job_free(struct job *job)
{
    fields_free(job_fields, job);
    job_drop_holdings(job);
}

void jobs_free(struct jobs *jobs)
{
    vec_each (job, jobs)
        job_free(job);
    vec_free(jobs);
}

void job_encode(struct buf *out, const struct job *job)
{
    fields_put_record(out, RECORD_FIELDS, job_fields, job);
    vec_each (holding, &job->holdings)
        fields_put_record(out, RECORD_HOLDING, holding_fields, holding);
}

void job_decode(struct wire *in, struct job *job)
{
    struct wire body;
    uint64_t type;

    while (wire_record(in, &type, &body)) {
        if (type == RECORD_FIELDS)
            fields_decode(in, body, job_fields, job);
        else if (type == RECORD_HOLDING)
            fields_decode(in, body, holding_fields, vec_push(&job->holdings));
    }
    job_fill(job);
}

static bool all_within(const int64_t *values, size_t count, int64_t high)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i] < 0 || values[i] > high)
            return false;
    }
    return true;
}

static int refuse(const struct job *job, const char *fault, struct error *err)
{
    return fault ? error_set(err, "job %" PRId64 ": %s", job->job_id, fault) : 0;
}

int job_validate_sizes(const struct job *job, struct error *err)
{
    const int64_t times[] = { job->submit_s, job->start_s, job->end_s, job->switched_s,
                              job->suspended_s };
    const int64_t sizes[] = { job->node_count, job->gpu_count, (int64_t)job->holdings.count };
    const int64_t counts[] = { job->job_id, job->array_id, job->het_id, job->cpu_count };
    const char *fault = NULL;

    if (!all_within(counts, COUNT_OF(counts), UINT32_MAX))
        fault = BAD_ID;
    else if (!all_within(times, COUNT_OF(times), CLOCK_MAX_MS / SECOND_MS))
        fault = BAD_TIME;
    else if (!all_within(sizes, COUNT_OF(sizes), JOB_MAX_SIZE))
        fault = "it has too many nodes or GPUs";
    else if (job->memory_bytes < 0)
        fault = "its memory is negative";
    vec_each (holding, &job->holdings) {
        if (!name_is_valid(holding->node) || holding->slurm_index < 0 ||
            !(holding->share > 0 && holding->share <= 1))
            fault = "one of its GPUs has a bad node, index or share";
    }
    return refuse(job, fault, err);
}

int job_validate(const struct job *job, struct error *err)
{
    const char *fault = NULL;

    if (!job->job_id)
        fault = BAD_ID;
    else if (!name_is_valid(job->cluster))
        fault = "its cluster has no usable name";
    else if (!*job->state)
        fault = "it has no state";
    else if (!job->submit_s)
        fault = BAD_TIME;
    return fault ? refuse(job, fault, err) : job_validate_sizes(job, err);
}

const char *job_only_node(const struct job *job)
{
    return strpbrk(job->nodes, "[,") ? "" : job->nodes;
}

bool job_is_pending(const struct job *job)
{
    return text_equal(job->state, "PENDING");
}

bool job_is_suspended(const struct job *job)
{
    return text_equal(job->state, "SUSPENDED");
}

bool job_is_active(const struct job *job)
{
    return text_equal(job->state, "RUNNING") || job_is_suspended(job);
}

bool job_is_over(const struct job *job)
{
    return !job_is_pending(job) && !job_is_active(job);
}

const char *job_state_at(size_t position)
{
    return position < COUNT_OF(states) ? states[position].name : NULL;
}

const char *job_state_named(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (!strcasecmp(text, states[i].name) || !strcasecmp(text, states[i].abbreviation))
            return states[i].name;
    }
    return NULL;
}

/* Reads "1,3,10-20:2%4" one range at a time. */
static bool next_task_range(const char **cursor, int64_t *first, int64_t *last, int64_t *step)
{
    if (!number_scan(cursor, first))
        return false;
    *last = *first;
    *step = 1;
    if (text_skip(cursor, "-") && !number_scan(cursor, last))
        return false;
    if (text_skip(cursor, ":") && !number_scan(cursor, step))
        return false;
    text_skip(cursor, ",");
    return *last >= *first && *last <= UINT32_MAX && *step > 0;
}

int64_t job_task_count(const struct job *job)
{
    int64_t count = 0;
    int64_t first, last, step;

    for (const char *at = job->array_waiting; next_task_range(&at, &first, &last, &step);)
        count += (last - first) / step + 1;
    return max64(count, 1);
}

int64_t job_tasks_before(const struct job *job, int64_t task)
{
    int64_t count = 0;
    int64_t first, last, step;

    for (const char *at = job->array_waiting; next_task_range(&at, &first, &last, &step);)
        count += task > first ? (min64(task - 1, last) - first) / step + 1 : 0;
    return count;
}

bool job_has_task(const struct job *job, int64_t task)
{
    int64_t first, last, step;

    for (const char *at = job->array_waiting; next_task_range(&at, &first, &last, &step);) {
        if (task >= first && task <= last && (task - first) % step == 0)
            return true;
    }
    return job->array_task == task;
}

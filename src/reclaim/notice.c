#include "reclaim/notice.h"

#include "base/number.h"
#include "base/text.h"
#include "reclaim/ruling.h"

#define JOBS_SHOWN 20
#define SUBJECTS_SENT 5000

static void put_job(json_t *item, const struct job *job)
{
    json_put_text(item, "job", name_of_job(job).text);
    json_put_text(item, "run", name_of_run(job).text);
    json_put_text(item, "name", job->name);
    json_put_text(item, "user", job->user);
    json_put_text(item, "account", job->account);
}

json_t *notice_describe(const struct docket *docket, const struct job *job)
{
    json_t *item = json_object();

    put_job(item, job);
    json_put_text(item, "partition", job->partition);
    json_put_text(item, "nodes", job->nodes);
    json_put_text(item, "state", state_name(docket->state));
    json_put_int(item, "since", docket->since_ms / SECOND_MS);
    json_put_text(item, "evidence", docket->evidence);
    return item;
}

const char *notice_action_after(enum docket_stage stage)
{
    return stage == DOCKET_WATCHED  ? "warning"
           : stage == DOCKET_WARNED ? "second_warning"
                                    : "cancel";
}

static void add_subjects(json_t *subjects, const struct notice *notice)
{
    vec_each (allocation, &notice->run->allocations) {
        json_t *subject;

        if (allocation->to_ms || json_array_size(subjects) >= SUBJECTS_SENT)
            continue;
        subject = json_append_object(subjects);
        json_put_text(subject, "node", allocation->node);
        json_put_text(subject, "gpu", name_of_index(allocation->index, allocation->slice).text);
        json_put_text(subject, "uuid", allocation->uuid);
        put_job(subject, &notice->run->job);
        json_put_text(subject, "value", state_name(notice->docket->state));
        json_put_int(subject, "since", notice->docket->since_ms / SECOND_MS);
    }
}

/* What somebody would type for all that the notices are about. */
static struct name name_of_all(const struct notice *notices, size_t count)
{
    const struct job *job = &notices->run->job;

    return count > 1 || job->het_id
               ? name_of_job(&(struct job){ .job_id = run_family(notices->run) })
               : name_of_job(job);
}

static struct label moment_label(int64_t time_ms)
{
    return clock_time_label(time_ms / SECOND_MS, "%F %T %Z");
}

static void write_summary(struct buf *out, const struct notice *notices, size_t count,
                          int64_t cancel_ms)
{
    const struct docket *docket = notices->docket;

    if (docket->stage != DOCKET_CANCELLED)
        buf_puts(out, docket->stage == DOCKET_WARNED ? "Warning: "
                      : cancel_ms                    ? "Last warning: "
                                                     : "Second warning: ");
    else
        buf_puts(out, "Cancelled: ");
    if (count > 1)
        buf_printf(out, "%zu tasks of ", count);
    buf_printf(out, "job %s of %s ", name_of_all(notices, count).text, notices->run->job.user);
    if (docket->stage == DOCKET_CANCELLED)
        buf_puts(out, count > 1 ? "left their GPUs idle" : "left its GPUs idle");
    else
        buf_printf(out, "%s %s", count > 1 ? "are" : "is", state_name(docket->state));
    if (cancel_ms)
        buf_printf(out, ", and will be cancelled from %s", moment_label(cancel_ms).text);
}

/* A job's name is its owner's to choose, and must not start a line of its own. */
static void write_jobs(struct buf *out, const struct notice *notices, size_t count)
{
    for (size_t i = 0; i < count && i < JOBS_SHOWN; i++) {
        const struct job *job = &notices[i].run->job;

        buf_printf(out, "Job %s (", name_of_all(&notices[i], 1).text);
        text_escape(out, job->name);
        buf_printf(out, ") on %s%s: %s since %s\n", job->nodes,
                   job->het_id ? ", with all of its components" : "",
                   state_name(notices[i].docket->state),
                   moment_label(notices[i].docket->since_ms).text);
    }
    if (count > JOBS_SHOWN)
        buf_printf(out, "And %zu more tasks, which `sweat reclaim` lists.\n", count - JOBS_SHOWN);
}

static void write_text(struct buf *out, const struct notice *notices, size_t count,
                       int64_t cancel_ms)
{
    const struct docket *docket = notices->docket;
    const char *it = count > 1 ? "Each of these tasks" : "The job";

    write_jobs(out, notices, count);
    if (docket->stage == DOCKET_CANCELLED)
        buf_printf(out,
                   "\n%s was cancelled after two warnings, so that others can use its GPUs.\n"
                   "If it has to wait with idle GPUs, ask the cluster's admins for an exemption\n"
                   "before you submit it again.\n",
                   it);
    else if (cancel_ms)
        buf_printf(out,
                   "\n%s will be cancelled at %s or soon after, if it is still idle.\n%s"
                   "To keep it, put any of its GPUs to work before then, or ask the cluster's\n"
                   "admins for an exemption. If you no longer need it, end it with scancel.\n",
                   it, moment_label(cancel_ms).text,
                   docket->stage == DOCKET_WARNED ? "You will get one more warning.\n" : "");
    else
        buf_printf(out,
                   "\n%s holds GPUs that %s, and that nobody else can use.\n"
                   "Please look at it, and end it if it is of no more use.\n",
                   it, docket->state == STATE_HUNG ? "seem to make no progress" : "do no work");
}

json_t *notice_message(const struct notice *notices, size_t count, int64_t now_ms)
{
    const struct docket *docket = notices->docket;
    const bool is_cancelled = docket->stage == DOCKET_CANCELLED;
    const struct name name = name_of_all(notices, count);
    json_t *message = json_object();
    json_t *subjects = json_put_array(message, "subjects");
    struct buf text = { 0 };
    int64_t cancel_ms = is_cancelled ? 0 : docket->promised_ms;

    for (size_t i = 0; i < count; i++) {
        add_subjects(subjects, &notices[i]);
        cancel_ms = min64(cancel_ms, notices[i].docket->promised_ms);
    }
    json_put_text(message, "rule", "reclaim");
    json_put_text(message, "status", is_cancelled ? "cancelled" : "warning");
    json_put_text(message, "severity", is_cancelled ? "critical" : "warning");
    json_put_int(message, "time", now_ms / SECOND_MS);
    json_put_int_if(message, "cancel_time", cancel_ms, cancel_ms / SECOND_MS);
    write_summary(&text, notices, count, cancel_ms);
    json_put_text(message, "summary", text.data);
    buf_truncate(&text, 0);
    write_text(&text, notices, count, cancel_ms);
    json_put_text(message, "text", text.data);
    json_object_set_new(message, "diagnosis",
                        json_sprintf("Job %s %s %s.", name_of_all(notices, 1).text,
                                     is_cancelled ? "was" : "is", state_name(docket->state)));
    json_put_text(message, "evidence", docket->evidence);
    json_put_text(message, "advice", docket->advice);
    json_object_set_new(message, "command", json_sprintf("sweat job %s", name.text));
    buf_free(&text);
    return message;
}

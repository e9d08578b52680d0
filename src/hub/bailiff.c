#include "hub/bailiff.h"

#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/user.h"
#include "hub/hearing.h"
#include "hub/poller.h"
#include "slurm/cancel.h"
#include "store/reclaims.h"

/* Slurm's word that a run is the same holds this long from when it was asked. */
#define CONFIRMED_MS (30 * SECOND_MS)

/* A job that takes longer than this to complete after scancel is taken for cancelled. */
#define COMPLETING_MS MINUTE_MS

#define POLLS_PER_RIGHTS 6

struct warrant {
    int64_t run_id;
    struct job job;
    struct error problem; /* empty if scancel had none */
};

struct bailiff {
    int stop_flag, done_flag;
    enum task {
        TASK_NONE,
        TASK_RIGHTS,
        TASK_QUEUE,
        TASK_CANCEL
    } task;
    enum rights rights;
    struct trouble rights_trouble;
    int64_t rights_due_ms, queue_due_ms; /* by the steady clock */

    /* While there is a task, the rest is the thread's. */
    pthread_t thread;
    struct asker asker;
    struct error problem; /* empty on success */
    char *slurm_user;
    enum rights found_rights;
    struct snapshot snapshot;
    int64_t confirmed_until_ms; /* by the steady clock */
    struct {
        VEC_MEMBERS(struct warrant);
    } warrants;
};

struct bailiff *bailiff_create(int stop_flag)
{
    struct bailiff *bailiff = xcalloc(1, sizeof(*bailiff));

    bailiff->stop_flag = stop_flag;
    bailiff->done_flag = flag_create();
    return bailiff;
}

static void drop_warrants(struct bailiff *bailiff)
{
    vec_each (warrant, &bailiff->warrants)
        job_free(&warrant->job);
    vec_free(&bailiff->warrants);
}

void bailiff_destroy(struct bailiff *bailiff)
{
    if (bailiff->task)
        pthread_join(bailiff->thread, NULL);
    drop_warrants(bailiff);
    snapshot_free(&bailiff->snapshot);
    free(bailiff->slurm_user);
    close(bailiff->done_flag);
    free(bailiff);
}

int bailiff_flag(const struct bailiff *bailiff)
{
    return bailiff->done_flag;
}

static void ask_queue(struct bailiff *bailiff)
{
    if (ask_cluster(&bailiff->asker, &bailiff->snapshot, &bailiff->problem) < 0)
        return;
    bailiff->problem.message[0] = '\0';
    bailiff->confirmed_until_ms =
        clock_steady_ms() + CONFIRMED_MS - llabs(clock_now_ms() - bailiff->snapshot.time_ms);
}

static void serve_warrants(struct bailiff *bailiff)
{
    vec_each (warrant, &bailiff->warrants) {
        if (clock_steady_ms() > bailiff->confirmed_until_ms || flag_wait(bailiff->stop_flag, 0))
            error_format(&warrant->problem, "%s", hold_reason(HOLD_UNCONFIRMED));
        else if (cancel_job(&bailiff->asker, &warrant->job, &warrant->problem) == 0)
            warrant->problem.message[0] = '\0';
    }
}

static void *do_task(void *context)
{
    struct bailiff *bailiff = context;

    if (bailiff->task == TASK_RIGHTS)
        bailiff->found_rights =
            cancel_ask_rights(&bailiff->asker, bailiff->slurm_user, &bailiff->problem);
    else if (bailiff->task == TASK_QUEUE)
        ask_queue(bailiff);
    else
        serve_warrants(bailiff);
    flag_raise(bailiff->done_flag);
    return NULL;
}

static void start(struct hub *hub, enum task task)
{
    struct bailiff *bailiff = hub->bailiff;

    bailiff->task = task;
    bailiff->asker.timeout_ms = hub->settings->slurm.timeout_ms;
    bailiff->asker.stop_flag = bailiff->stop_flag;
    bailiff->thread = thread_start(do_task, bailiff);
}

void bailiff_set_out(struct hub *hub, bool has_due_jobs)
{
    struct bailiff *bailiff = hub->bailiff;
    const char *slurm_user = snapshot_parameter(&hub->briefing.lists, "SlurmUser");

    if (bailiff->task || hub->settings->reclaim.mode == RECLAIM_OFF || !poller_is_in_charge(hub) ||
        poller_is_stale(hub, clock_now_ms()))
        return;
    if (has_due_jobs && clock_steady_ms() >= bailiff->queue_due_ms) {
        start(hub, TASK_QUEUE);
    } else if (clock_steady_ms() >= bailiff->rights_due_ms) {
        xreplace(&bailiff->slurm_user, slurm_user ? slurm_user : "");
        start(hub, TASK_RIGHTS);
    }
}

static void take_rights(struct hub *hub)
{
    struct bailiff *bailiff = hub->bailiff;
    char *user = user_name(getuid());
    struct error problem;

    if (bailiff->found_rights == RIGHTS_HELD && bailiff->rights != RIGHTS_HELD)
        log_line("reclaiming: user %s has operator rights in Slurm", user);
    bailiff->rights = bailiff->found_rights;
    if (bailiff->rights == RIGHTS_LACKING)
        error_format(&problem,
                     "the hub's user, %s, lacks operator rights in Slurm, and cannot "
                     "cancel others' jobs",
                     user);
    else
        error_format(&problem,
                     "cannot tell whether the hub's user, %s, has operator rights in Slurm: %s",
                     user, bailiff->problem.message);
    log_trouble(&bailiff->rights_trouble, "reclaiming",
                bailiff->rights == RIGHTS_HELD ? NULL : problem.message);
    bailiff->rights_due_ms =
        clock_steady_ms() + POLLS_PER_RIGHTS * hub->settings->slurm.interval_ms;
    free(user);
}

void bailiff_put_rights(const struct bailiff *bailiff, json_t *status)
{
    json_object_set_new(status, "operator",
                        bailiff->rights ? json_boolean(bailiff->rights == RIGHTS_HELD)
                                        : json_null());
    json_put_text(status, "operator_problem", bailiff->rights_trouble.last.message);
}

static void record_intent(struct hub *hub, struct docket *docket, const struct job *job,
                          int64_t now_ms)
{
    const bool is_dry = docket->mode != RECLAIM_CANCEL;

    docket->record_id =
        hearing_record(hub, docket, job, is_dry ? "dry_run" : "cancelling", NULL, now_ms);
    docket->stage = is_dry ? DOCKET_SHELVED : DOCKET_CANCELLING;
    docket->stepped_ms = now_ms;
    docket->told_ms = docket->delivery_id = docket->ready_ms = 0;
    store_save_docket(hub->store, docket);
    if (!is_dry) {
        vec_push(&hub->bailiff->warrants)->run_id = docket->run_id;
        job_copy(&vec_last(&hub->bailiff->warrants)->job, job);
    }
}

static void take_queue(struct hub *hub)
{
    struct bailiff *bailiff = hub->bailiff;
    const bool is_good =
        !*bailiff->problem.message && clock_steady_ms() < bailiff->confirmed_until_ms;
    const int64_t now_ms = clock_now_ms();
    struct dockets dockets = { 0 };
    struct error err;

    hub_begin(hub);
    store_list_dockets(hub->store, &dockets);
    vec_each (due, &dockets) {
        const struct entry *entry = map_get(&hub->roster.by_run, due->run);
        struct docket docket = { 0 };

        if (due->stage == DOCKET_WARNED_AGAIN && due->ready_ms && entry &&
            hearing_concerns(entry) &&
            hearing_hold(hub, entry, is_good ? &bailiff->snapshot.queue : NULL,
                         is_good ? HOLD_NONE : HOLD_UNCONFIRMED, now_ms, &docket) == STEP_CANCEL)
            record_intent(hub, &docket, &entry->stored.run.job, now_ms);
        docket_free(&docket);
    }
    dockets_free(&dockets);
    snapshot_free(&bailiff->snapshot);
    bailiff->queue_due_ms = clock_steady_ms() + hub->settings->slurm.interval_ms;
    if (hub_end(hub, &err) == 0 && bailiff->warrants.count)
        start(hub, TASK_CANCEL);
    else
        drop_warrants(bailiff);
}

static void conclude(struct hub *hub, struct docket *docket, const struct job *job,
                     const char *outcome, const char *reason)
{
    store_settle_reclaim(hub->store, docket->record_id, outcome, reason);
    docket->has_failed = !text_equal(outcome, "cancelled");
    docket->stage = docket->has_failed ? DOCKET_SHELVED : DOCKET_CANCELLED;
    store_save_docket(hub->store, docket);
    log_line("reclaiming: job %s of %s: %s%s%s", name_of_job(job).text, job->user, outcome,
             reason ? ": " : "", reason ? reason : "");
}

static void take_warrants(struct hub *hub)
{
    struct error err;

    hub_begin(hub);
    vec_each (warrant, &hub->bailiff->warrants) {
        struct docket docket = { 0 };

        store_find_docket(hub->store, warrant->run_id, &docket);
        if (!docket.run_id)
            continue;
        docket.told_ms = clock_now_ms();
        docket.has_failed = *warrant->problem.message != '\0';
        store_settle_reclaim(hub->store, docket.record_id, "cancelling", warrant->problem.message);
        store_save_docket(hub->store, &docket);
        if (cancel_was_refused(&warrant->problem)) {
            error_format(&err, "the hub's user needs operator rights in Slurm: %s",
                         warrant->problem.message);
            conclude(hub, &docket, &warrant->job, "refused", err.message);
        }
        docket_free(&docket);
    }
    hub_end(hub, &err);
    drop_warrants(hub->bailiff);
}

void bailiff_collect(struct hub *hub)
{
    struct bailiff *bailiff = hub->bailiff;
    const enum task task = bailiff->task;

    if (!task || !flag_wait(bailiff->done_flag, 0))
        return;
    flag_lower(bailiff->done_flag);
    pthread_join(bailiff->thread, NULL);
    bailiff->task = TASK_NONE;
    if (task == TASK_RIGHTS)
        take_rights(hub);
    else if (task == TASK_QUEUE)
        take_queue(hub);
    else
        take_warrants(hub);
}

void bailiff_settle(struct hub *hub, struct docket *docket, const struct run *run, int64_t now_ms)
{
    const struct job *job = &run->job;
    const bool was_accepted = docket->told_ms && !docket->has_failed;
    /* A request that got no answer may still be carried out. */
    const int64_t done_ms = max64(docket->told_ms, docket->stepped_ms) +
                            (was_accepted ? 0 : hub->settings->slurm.timeout_ms);
    const bool is_late = now_ms > done_ms + COMPLETING_MS;

    if (hub->bailiff->task == TASK_CANCEL)
        return;
    if (text_equal(job->state, "CANCELLED") ||
        (text_equal(job->state, "COMPLETING") && was_accepted && is_late))
        conclude(hub, docket, job, "cancelled", NULL);
    else if (hub->schedule.polled_ms <= done_ms || text_equal(job->state, "COMPLETING"))
        return;
    else if (job_is_active(job))
        conclude(hub, docket, job, "failed",
                 was_accepted      ? "scancel said nothing, but the job is still there"
                 : docket->told_ms ? NULL
                                   : "the hub stopped meanwhile, and the job is still there");
    else if (!text_equal(job->state, "ENDED"))
        conclude(hub, docket, job, "spared", hold_reason(HOLD_ENDED));
    else if (is_late)
        conclude(hub, docket, job, "unknown", "the job left the queue unseen");
}

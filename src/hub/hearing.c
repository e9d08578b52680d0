#include "hub/hearing.h"

#include "base/number.h"
#include "base/text.h"
#include "hub/poller.h"
#include "hub/slices.h"
#include "hub/tracker.h"
#include "reclaim/notice.h"
#include "report/report.h"
#include "store/deliveries.h"
#include "store/reclaims.h"

/* A diagnosis may lag the scheduler by this much. The windows in between are read directly. */
#define LAG_MS (30 * SECOND_MS)

struct hearing {
    struct hub *hub;
    int64_t now_ms;
    struct {
        VEC_MEMBERS(const struct entry *);
    } entries;                  /* the job, or all of its components */
    struct standing *standings; /* one for each */
    struct sighting sighting;
};

bool hearing_concerns(const struct entry *entry)
{
    const struct run *run = &entry->stored.run;

    return job_is_active(&run->job) &&
           (run->job.het_id ? run->job.het_id == run->job.job_id : run->allocations.count > 0);
}

/* Whether cancelling the leader would end the job too. */
static bool goes_with(const struct job *job, const struct job *leader)
{
    return !job_is_over(job) && text_equal(job->cluster, leader->cluster) &&
           (job->job_id == leader->job_id || (job->het_id && job->het_id == leader->het_id));
}

static void summon(struct hearing *hearing, const struct entry *leader)
{
    const struct job *job = &leader->stored.run.job;
    const struct roster *roster = &hearing->hub->roster;

    *vec_push(&hearing->entries) = leader;
    for (size_t i = 0; job->het_id && i < roster->entries.count; i++) {
        const struct entry *entry = roster->entries.items[i];

        if (entry != leader && goes_with(&entry->stored.run.job, job))
            *vec_push(&hearing->entries) = entry;
    }
    hearing->standings = xcalloc(hearing->entries.count, sizeof(struct standing));
}

static void take_diagnosis(struct hearing *hearing, const struct entry *entry,
                           struct standing *standing)
{
    const struct hub *hub = hearing->hub;

    tracker_standing(hub, &entry->stored, hearing->now_ms, standing);
    if (!entry->diagnosis || standing->summary.until_ms < hub->schedule.polled_ms - LAG_MS)
        standing->view.summary = NULL;
    sighting_add_run(&hearing->sighting, hub->settings, &entry->stored.run, standing->view.summary);
    vec_each (name, &entry->nodes) {
        const struct store_node *node = store_node(hub->store, *name);

        if (!node || node->newest_ms < hub_silent_before_ms(hearing->now_ms))
            sighting_hold(&hearing->sighting, HOLD_SILENT);
    }
}

static void take_reading(void *context, const struct gpu_slice *gpu, struct span window)
{
    struct hearing *hearing = context;

    sighting_add_reading(&hearing->sighting, hearing->hub->settings, gpu, window, hearing->now_ms);
}

static void look(struct hearing *hearing)
{
    struct hub *hub = hearing->hub;
    struct sighting *sighting = &hearing->sighting;

    if (!poller_is_in_charge(hub))
        sighting_hold(sighting, poller_may_be_source(hub) ? HOLD_STALE : HOLD_NOT_POLLING);
    if (poller_is_stale(hub, hearing->now_ms) || hub->schedule.polled_ms > hearing->now_ms)
        sighting_hold(sighting, HOLD_STALE);
    for (size_t i = 0; i < hearing->entries.count; i++)
        take_diagnosis(hearing, hearing->entries.items[i], &hearing->standings[i]);
    for (size_t i = 0; i < hearing->entries.count && !sighting->hold && !sighting->working_count;
         i++) {
        /* An agent's clock may be a little ahead. */
        const struct span newest = { round_down(hearing->standings[i].summary.until_ms, WINDOW_MS) -
                                         WINDOW_MS,
                                     round_up(hearing->now_ms, WINDOW_MS) + WINDOW_MS };

        slices_peek(hub, hearing->entries.items[i], newest, take_reading, hearing);
    }
}

static bool is_confirmed(const struct hearing *hearing, const struct jobs *queue)
{
    size_t hit = 0;
    size_t confirmed = 0;

    vec_each (job, queue) {
        if (!goes_with(job, &hearing->entries.items[0]->stored.run.job))
            continue;
        hit++;
        vec_each (entry, &hearing->entries)
            confirmed += sighting_is_confirmed(&(*entry)->stored.run, job);
    }
    return hit == confirmed && hit == hearing->entries.count;
}

/* A report explains its verdict at the top, and other states in a list. */
static const json_t *explanation_of(const json_t *report, enum state state)
{
    const json_t *explanation;
    size_t i;

    json_array_foreach (json_at(report, "explanations"), i, explanation) {
        if (text_equal(json_text_at(explanation, "state"), state_name(state)))
            return explanation;
    }
    return text_equal(json_text_at(report, "verdict"), state_name(state)) ? report : NULL;
}

static void write_evidence(const struct hearing *hearing, struct docket *docket)
{
    const struct sighting *sighting = &hearing->sighting;
    const size_t gpu_count = sighting->idle_count + sighting->hung_count;
    struct run_view *views = xcalloc(hearing->entries.count, sizeof(*views));
    struct buf evidence = { 0 };
    const json_t *explanation;
    json_t *report;

    for (size_t i = 0; i < hearing->entries.count; i++)
        views[i] = hearing->standings[i].view;
    report = report_json(views, hearing->entries.count, false, &hearing->hub->settings->rules);
    if (gpu_count == 1)
        buf_puts(&evidence, "its GPU has");
    else if (sighting->hung_count && sighting->idle_count)
        buf_printf(&evidence, "%zu of its %zu GPUs have", sighting->hung_count, gpu_count);
    else
        buf_printf(&evidence, "its %zu GPUs have", gpu_count);
    buf_printf(&evidence, " been %s for %s", state_name(docket->state),
               clock_duration_label((sighting->until_ms - docket->since_ms) / SECOND_MS).text);
    explanation = explanation_of(report, docket->state);
    if (*json_text_at(explanation, "evidence"))
        buf_join(&evidence, "; ", json_text_at(explanation, "evidence"));
    xreplace(&docket->advice, json_text_at(explanation, "advice"));
    xreplace(&docket->evidence, evidence.data);
    buf_free(&evidence);
    json_decref(report);
    free(views);
}

static void follow_delivery(struct hub *hub, struct docket *docket, int64_t now_ms)
{
    const enum delivery_status status = store_delivery_status(hub->store, docket->delivery_id);

    if (status == DELIVERY_WAITING)
        return;
    docket->delivery_id = 0;
    docket->has_failed = status != DELIVERY_SENT;
    docket->told_ms = docket->has_failed ? 0 : now_ms;
    store_settle_reclaim(hub->store, docket->record_id,
                         docket->has_failed ? "undelivered" : "delivered", NULL);
}

static int64_t add_record(struct hub *hub, const struct docket *docket, const struct job *job,
                          const char *action, int64_t now_ms)
{
    json_t *item = notice_describe(docket, job);
    int64_t id;

    json_put_int(item, "time", now_ms / SECOND_MS);
    json_put_text(item, "action", action);
    json_put_text(item, "mode", settings_reclaim_mode_name(docket->mode));
    id = store_add_reclaim(hub->store, docket->run_id, job, item);
    json_decref(item);
    return id;
}

int64_t hearing_record(struct hub *hub, const struct docket *docket, const struct job *job,
                       const char *outcome, const char *reason, int64_t now_ms)
{
    const int64_t id = add_record(hub, docket, job, notice_action_after(docket->stage), now_ms);

    store_settle_reclaim(hub->store, id, outcome, reason);
    return id;
}

void hearing_record_spared(struct hub *hub, const struct docket *docket, const struct job *job,
                           enum hold hold, int64_t now_ms)
{
    store_settle_reclaim(hub->store, add_record(hub, docket, job, "cancel", now_ms), "spared",
                         hold_reason(hold));
}

static int64_t allowance_of(struct hub *hub, const struct docket *docket, int64_t now_ms)
{
    const struct reclaim_settings *settings = &hub->settings->reclaim;

    if (docket->stage != DOCKET_WARNED_AGAIN)
        return 0;
    return settings->max_per_hour - store_count_cancellations(hub->store, now_ms - HOUR_MS,
                                                              settings->mode == RECLAIM_DRY_RUN);
}

enum step hearing_hold(struct hub *hub, const struct entry *entry, const struct jobs *queue,
                       enum hold hold, int64_t now_ms, struct docket *docket)
{
    const struct run *run = &entry->stored.run;
    struct hearing hearing = { .hub = hub, .now_ms = now_ms };
    struct ruling ruling;
    bool was_open;

    summon(&hearing, entry);
    look(&hearing);
    sighting_hold(&hearing.sighting, hold);
    if (queue && !is_confirmed(&hearing, queue))
        sighting_hold(&hearing.sighting, HOLD_CHANGED);
    store_find_docket(hub->store, run->id, docket);
    was_open = docket->run_id;
    fields_fill(docket_fields, docket);
    docket->run_id = run->id;
    docket->job_id = run->job.job_id;
    xreplace(&docket->run, name_of_run(&run->job).text);
    if (docket->delivery_id)
        follow_delivery(hub, docket, now_ms);
    ruling = ruling_make(&hub->settings->reclaim, docket, &hearing.sighting,
                         allowance_of(hub, docket, now_ms), now_ms);
    if (ruling.step > STEP_CLOSE || (ruling.spared && ruling.spared == docket->hold &&
                                     sighting_state(&hearing.sighting) == STATE_IDLE))
        write_evidence(&hearing, docket);
    if (ruling.spared)
        hearing_record_spared(hub, docket, &run->job, ruling.spared, now_ms);
    if (ruling.step != STEP_CLOSE)
        store_save_docket(hub->store, docket);
    else if (was_open)
        store_remove_docket(hub->store, run->id);
    for (size_t i = 0; i < hearing.entries.count; i++)
        summary_free(&hearing.standings[i].summary);
    free(hearing.standings);
    vec_free(&hearing.entries);
    return store_failed(hub->store) ? STEP_NONE : ruling.step;
}

const struct run *hearing_find_run(struct hub *hub, const struct docket *docket,
                                   struct stored_runs *spare)
{
    const struct entry *entry = map_get(&hub->roster.by_run, docket->run);

    if (entry)
        return &entry->stored.run;
    store_find_own_runs(hub->store, docket->job_id, spare);
    vec_each (stored, spare) {
        if (stored->run.id == docket->run_id)
            return &stored->run;
    }
    return NULL;
}

#include "hub/reclaiming.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "client/http.h"
#include "hub/bailiff.h"
#include "hub/hearing.h"
#include "hub/poller.h"
#include "model/channel.h"
#include "reclaim/notice.h"
#include "store/deliveries.h"
#include "store/reclaims.h"

/* After a round comes a rest of so many times its work, within bounds. */
#define REST_PER_WORK 50
#define REST_LEAST_MS SECOND_MS
#define REST_MOST_MS (30 * SECOND_MS)

/* An array's warnings of one kind are at least this far apart, or as far as first and second. */
#define ARRAY_SPACING_MS (30 * MINUTE_MS)

struct reclaiming {
    size_t next; /* in the roster */
    int64_t due_ms, worked_ms;
    json_t *sent; /* when each batch of an array's warnings was last posted, by its key */
};

/* Jobs that one message is about. */
struct batch {
    VEC_MEMBERS(struct notice);
    char *key;
    int64_t ready_ms; /* of the first */
    bool is_incomplete;
};

/* The end of a round. */
struct docketing {
    struct hub *hub;
    int64_t now_ms;
    struct map by_key;
    struct {
        VEC_MEMBERS(struct batch *);
    } batches;
    bool has_due_jobs;
};

struct reclaiming *reclaiming_create(const struct reclaim_settings *settings)
{
    struct reclaiming *reclaiming = xcalloc(1, sizeof(*reclaiming));

    reclaiming->sent = json_object();
    if (settings->mode != RECLAIM_OFF)
        log_line("reclaiming: the mode is %s; cancelling jobs needs operator rights in Slurm",
                 settings_reclaim_mode_name(settings->mode));
    return reclaiming;
}

void reclaiming_destroy(struct reclaiming *reclaiming)
{
    json_decref(reclaiming->sent);
    free(reclaiming);
}

int64_t reclaiming_due_ms(const struct reclaiming *reclaiming)
{
    return reclaiming->due_ms;
}

static struct batch *batch_for(struct docketing *docketing, const struct docket *docket,
                               enum docket_stage stage, const struct run *run)
{
    char *array = run_array_key(run);
    char *key = xasprintf("%d %" PRId64 " %s %" PRIx64, stage, docket->state,
                          array ? array : docket->run, text_hash(run->job.mail_user));
    struct batch *batch = map_get(&docketing->by_key, key);

    if (!batch) {
        batch = *vec_push(&docketing->batches) = xcalloc(1, sizeof(*batch));
        batch->key = xstrdup(key);
        batch->ready_ms = docket->ready_ms;
        map_put(&docketing->by_key, key, batch);
    }
    batch->ready_ms = min64(batch->ready_ms, docket->ready_ms);
    free(key);
    free(array);
    return batch;
}

static void sort_out(struct docketing *docketing, struct docket *docket, const struct run *run)
{
    struct hub *hub = docketing->hub;

    if (run && docket->stage == DOCKET_CANCELLING)
        bailiff_settle(hub, docket, run, docketing->now_ms);
    if (run && docket->stage == DOCKET_CANCELLING) {
        batch_for(docketing, docket, DOCKET_CANCELLED, run)->is_incomplete = true;
    } else if (!run ||
               (docket->stage != DOCKET_CANCELLED &&
                (!job_is_active(&run->job) || hub->settings->reclaim.mode == RECLAIM_OFF))) {
        if (run && !job_is_active(&run->job) && docket->promised_ms &&
            docket->stage != DOCKET_SHELVED)
            hearing_record_spared(hub, docket, &run->job, HOLD_ENDED, docketing->now_ms);
        store_remove_docket(hub->store, docket->run_id);
    } else if (docket->stage == DOCKET_WARNED_AGAIN) {
        docketing->has_due_jobs |= docket->ready_ms != 0;
    } else if (docket->stage == DOCKET_CANCELLED ||
               (docket->ready_ms && docket->mode == hub->settings->reclaim.mode)) {
        struct batch *batch = batch_for(docketing, docket, docket->stage, run);

        *vec_push(batch) = (struct notice){ docket, run };
    }
}

/* Returns the id of the owner's delivery. */
static int64_t post(struct hub *hub, const struct batch *batch, int64_t now_ms)
{
    const struct job *job = &batch->items->run->job;
    json_t *message = notice_message(batch->items, batch->count, now_ms);
    struct strings channels = { 0 };
    struct buf url = { 0 };
    int64_t id;

    buf_printf(&url, "%s/#/jobs/", hub->url);
    http_escape(&url, batch->items->docket->run);
    json_put_text(message, "url", url.data);
    id = store_post_letter(
        hub->store, &(struct letter){ CHANNEL_OWNER, job->user, job->mail_user, message }, now_ms);
    strings_split(&channels, hub->settings->reclaim.notify, ", ");
    vec_each (channel, &channels)
        store_post_letter(hub->store, &(struct letter){ *channel, "", "", message }, now_ms);
    strings_free(&channels);
    buf_free(&url);
    json_decref(message);
    return id;
}

static void warn(struct hub *hub, const struct batch *batch, int64_t now_ms)
{
    const bool is_dry = hub->settings->reclaim.mode == RECLAIM_DRY_RUN;
    int64_t delivery_id = 0;

    vec_each (notice, batch) {
        notice->docket->record_id = hearing_record(hub, notice->docket, &notice->run->job,
                                                   is_dry ? "dry_run" : "posted", NULL, now_ms);
        ruling_note_warning(&hub->settings->reclaim, notice->docket, now_ms);
    }
    if (!is_dry)
        delivery_id = post(hub, batch, now_ms);
    vec_each (notice, batch) {
        notice->docket->delivery_id = delivery_id;
        store_save_docket(hub->store, notice->docket);
    }
}

static int64_t spacing_ms(const struct reclaim_settings *settings)
{
    return min64(ARRAY_SPACING_MS, settings->warn_again_after_ms - settings->warn_after_ms);
}

/* An array's tasks fall idle one after another. One that waits for the others loses no notice. */
static void send_batch(struct hub *hub, const struct batch *batch, int64_t now_ms)
{
    json_t *sent = hub->reclaiming->sent;

    if (!batch->count || batch->is_incomplete)
        return;
    if (batch->items->docket->stage == DOCKET_CANCELLED) {
        post(hub, batch, now_ms);
        vec_each (notice, batch)
            store_remove_docket(hub->store, notice->docket->run_id);
    } else if (!batch->items->run->job.array_id) {
        warn(hub, batch, now_ms);
    } else if (now_ms >= batch->ready_ms + hub->settings->alerts.group_wait_ms &&
               !json_object_get(sent, batch->key)) {
        warn(hub, batch, now_ms);
        json_object_set_new_nocheck(sent, batch->key, json_integer(now_ms));
    }
}

static void forget_sent(struct hub *hub, int64_t now_ms)
{
    const char *key;
    json_t *time_ms;
    void *next;

    json_object_foreach_safe(hub->reclaiming->sent, next, key, time_ms)
    {
        if (llabs(now_ms - json_integer_value(time_ms)) >= spacing_ms(&hub->settings->reclaim))
            json_object_del(hub->reclaiming->sent, key);
    }
}

/* Returns whether any job is due to be cancelled. */
static bool end_round(struct hub *hub, int64_t now_ms)
{
    struct docketing docketing = { .hub = hub, .now_ms = now_ms };
    struct dockets dockets = { 0 };
    struct stored_runs *spares;

    forget_sent(hub, now_ms);
    store_list_dockets(hub->store, &dockets);
    spares = xcalloc(dockets.count, sizeof(*spares));
    for (size_t i = 0; i < dockets.count; i++)
        sort_out(&docketing, &dockets.items[i],
                 hearing_find_run(hub, &dockets.items[i], &spares[i]));
    vec_each (batch, &docketing.batches) {
        send_batch(hub, *batch, now_ms);
        vec_free(*batch);
        free((*batch)->key);
        free(*batch);
    }
    for (size_t i = 0; i < dockets.count; i++)
        stored_runs_free(&spares[i]);
    free(spares);
    vec_free(&docketing.batches);
    map_free(&docketing.by_key, NULL);
    dockets_free(&dockets);
    return docketing.has_due_jobs;
}

/* Otherwise each restart would put on record that jobs were spared for stale data. */
static bool awaits_first_poll(const struct hub *hub)
{
    return !poller_is_in_charge(hub) && poller_may_be_source(hub) &&
           clock_steady_ms() < hub->started_ms + hub->settings->slurm.timeout_ms;
}

void reclaiming_work(struct hub *hub, int64_t deadline_ms)
{
    struct reclaiming *reclaiming = hub->reclaiming;
    const bool is_on = hub->settings->reclaim.mode != RECLAIM_OFF;
    const int64_t began_ms = clock_steady_ms();
    const int64_t now_ms = clock_now_ms();
    bool has_due_jobs = false;
    bool has_more;
    struct error err;

    if (is_on && awaits_first_poll(hub)) {
        reclaiming->due_ms = began_ms + REST_LEAST_MS;
        return;
    }
    hub_begin(hub);
    while ((has_more = is_on && reclaiming->next < hub->roster.entries.count)) {
        const struct entry *entry = hub->roster.entries.items[reclaiming->next++];
        struct docket docket = { 0 };

        if (hearing_concerns(entry))
            hearing_hold(hub, entry, NULL, HOLD_NONE, now_ms, &docket);
        docket_free(&docket);
        if (clock_steady_ms() >= deadline_ms)
            break;
    }
    if (!has_more)
        has_due_jobs = end_round(hub, now_ms);
    reclaiming->worked_ms += clock_steady_ms() - began_ms;
    if (hub_end(hub, &err) == 0) {
        if (has_more)
            return;
        bailiff_set_out(hub, has_due_jobs);
    }
    reclaiming->due_ms =
        clock_steady_ms() +
        (is_on ? min64(max64(reclaiming->worked_ms * REST_PER_WORK, REST_LEAST_MS), REST_MOST_MS)
               : REST_MOST_MS);
    reclaiming->next = 0;
    reclaiming->worked_ms = 0;
}

json_t *reclaiming_status(const struct hub *hub)
{
    const struct reclaim_settings *settings = &hub->settings->reclaim;
    json_t *status = json_object();

    json_put_text(status, "mode", settings_reclaim_mode_name(settings->mode));
    json_put_int(status, "warn_after", settings->warn_after_ms / SECOND_MS);
    json_put_int(status, "warn_again_after", settings->warn_again_after_ms / SECOND_MS);
    json_put_int(status, "cancel_after", settings->cancel_after_ms / SECOND_MS);
    json_put_int(status, "max_per_hour", settings->max_per_hour);
    json_put_bool(status, "polls_slurm", poller_is_in_charge(hub));
    bailiff_put_rights(hub->bailiff, status);
    return status;
}

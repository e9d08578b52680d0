#include "ship/shipper.h"

#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "ship/fetcher.h"
#include "ship/forwarder.h"
#include "ship/mover.h"

#define AFTER_FAILURE_MS (5 * SECOND_MS)
#define AWAIT_FETCH_MS 20
#define MISSING_SHOWN_MS HOUR_MS

struct shipper {
    const struct settings *settings;
    int done_flag, stop_flag;
    int64_t rest_until_ms; /* by the steady clock */

    /* Each is NULL unless the settings call for it. */
    struct forwarder *remote, *live;
    struct mover *mover;
    struct recall *recall;
    struct fetcher *fetcher;

    /* Of the series' way back to SQLite. */
    struct progress homing;
    int64_t homing_ticket, homing_due_ms;
};

static bool moves_series(const struct settings *settings)
{
    return text_equal(settings->store.series, "victoriametrics");
}

static int check_remote_write(const struct remote_write_settings *settings, struct error *err)
{
    if (!*settings->url)
        return *settings->link.user || *settings->link.token_file || *settings->tenant
                   ? error_set(err, "it has settings, but no url")
                   : 0;
    if (link_check_url(settings->url, err) < 0)
        return error_wrap(err, "url");
    return link_check_settings(&settings->link, err);
}

int shipper_check_settings(const struct settings *settings, struct error *err)
{
    const struct archive_settings *archive = &settings->victoriametrics;

    if (!moves_series(settings) && !text_equal(settings->store.series, "sqlite"))
        return error_set(err, "[store] series: '%s' is neither sqlite nor victoriametrics",
                         settings->store.series);
    if ((moves_series(settings) || archive_is_set(archive)) &&
        archive_check_settings(archive, err) < 0)
        return error_wrap(err, "[victoriametrics]");
    if (check_remote_write(&settings->remote_write, err) < 0)
        return error_wrap(err, "[remote_write]");
    return 0;
}

/* 0 if no chunk is in VictoriaMetrics. */
static double weigh_moved(struct store *store)
{
    double weight = 0;

    for (enum period period = 0; period < PERIOD_COUNT; period++)
        weight += progress_weigh(period, (struct span){ store_first_moved_ms(store, period, 0),
                                                        store_moved_before_ms(store) });
    return weight;
}

static void start_remote_write(struct shipper *shipper)
{
    const struct remote_write_settings *settings = &shipper->settings->remote_write;
    struct link *link = link_open(settings->url, &settings->link, shipper->stop_flag);

    if (*settings->tenant)
        link_add_header(link, "X-Scope-OrgID", settings->tenant);
    shipper->remote =
        forwarder_create(DESTINATION_REMOTE_WRITE, link, (struct label){ "" }, shipper->done_flag);
}

static void start_archive(struct shipper *shipper, struct store *store)
{
    const struct archive_settings *settings = &shipper->settings->victoriametrics;
    const struct label identity = store_identity(store);

    shipper->recall = recall_create();
    store_use_recall(store, shipper->recall);
    shipper->fetcher = fetcher_start(settings, identity, shipper->recall, shipper->stop_flag);
    if (!moves_series(shipper->settings)) {
        progress_start(&shipper->homing, "moving the history back from VictoriaMetrics",
                       weigh_moved(store));
        return;
    }
    shipper->live = forwarder_create(DESTINATION_VICTORIAMETRICS,
                                     archive_open_insert(settings, shipper->stop_flag), identity,
                                     shipper->done_flag);
    shipper->mover =
        mover_create(shipper->settings, identity, shipper->done_flag, shipper->stop_flag);
}

struct shipper *shipper_create(const struct settings *settings, struct store *store,
                               struct error *err)
{
    const bool has_moved = weigh_moved(store) > 0;
    struct shipper *shipper;

    if (has_moved && !archive_is_set(&settings->victoriametrics)) {
        error_format(err, "this store's older series are in VictoriaMetrics; say where that is "
                          "under [victoriametrics], and with series = sqlite they are moved back");
        return NULL;
    }
    shipper = xcalloc(1, sizeof(*shipper));
    shipper->settings = settings;
    shipper->done_flag = flag_create();
    shipper->stop_flag = flag_create();
    if (*settings->remote_write.url)
        start_remote_write(shipper);
    if (has_moved || moves_series(settings))
        start_archive(shipper, store);
    return shipper;
}

void shipper_destroy(struct shipper *shipper)
{
    if (!shipper)
        return;
    flag_raise(shipper->stop_flag);
    forwarder_destroy(shipper->remote);
    forwarder_destroy(shipper->live);
    mover_destroy(shipper->mover);
    fetcher_finish(shipper->fetcher);
    recall_destroy(shipper->recall);
    close(shipper->done_flag);
    close(shipper->stop_flag);
    free(shipper);
}

int shipper_flag(const struct shipper *shipper)
{
    return shipper->done_flag;
}

int64_t shipper_due_ms(const struct shipper *shipper)
{
    int64_t due_ms = shipper->homing.what ? shipper->homing_due_ms : CLOCK_MAX_MS;

    if (shipper->remote)
        due_ms = min64(due_ms, forwarder_due_ms(shipper->remote));
    if (shipper->mover)
        due_ms =
            min64(due_ms, min64(forwarder_due_ms(shipper->live), mover_due_ms(shipper->mover)));
    return max64(due_ms, shipper->rest_until_ms);
}

bool shipper_wants_turn(const struct shipper *shipper)
{
    return clock_steady_ms() >= shipper_due_ms(shipper) ||
           ((shipper->remote || shipper->mover) && flag_wait(shipper->done_flag, 0));
}

void shipper_rest(struct shipper *shipper)
{
    shipper->rest_until_ms = clock_steady_ms() + SECOND_MS;
}

static void bring_home(struct shipper *shipper, struct store *store)
{
    struct error ignored;
    const int outcome = recall_outcome(shipper->recall, shipper->homing_ticket, &ignored);
    enum period period = 0;
    double left;

    shipper->homing_due_ms = clock_steady_ms() + AWAIT_FETCH_MS;
    if (!outcome)
        return;
    if (outcome < 0 && shipper->homing_ticket) {
        shipper->homing_due_ms += AFTER_FAILURE_MS;
        shipper->homing_ticket = 0;
        return;
    }
    while (period + 1 < PERIOD_COUNT && store_first_moved_ms(store, period, 0) == CLOCK_MAX_MS)
        period++;
    while (store_take_back(store, period, 0) && clock_steady_ms() < shipper->homing_due_ms) {
    }
    shipper->homing_ticket = store_lacks_readings(store) ? recall_ticket(shipper->recall) : 0;
    left = weigh_moved(store);
    if (left > 0)
        progress_note(&shipper->homing, left);
    else if (!store_failed(store))
        progress_end(&shipper->homing);
}

void shipper_work(struct shipper *shipper, const struct turn *turn)
{
    const struct settings *settings = shipper->settings;
    const int64_t final_ms = store_final_ms(turn->store);
    const int64_t recent_ms =
        round_down(max64(turn->now_ms - settings->store.recent_ms, 0), HOUR_MS);

    flag_lower(shipper->done_flag);
    if (shipper->remote)
        forwarder_work(shipper->remote, turn, turn->now_ms - settings->remote_write.backfill_ms,
                       final_ms);
    /* The two never write the same window at once: a sample that came after its chunk had been let
     * go would spoil that. What is no longer recent is the mover's. */
    if (shipper->mover) {
        forwarder_work(shipper->live, turn, 0,
                       max64(max64(final_ms, recent_ms), store_moved_before_ms(turn->store)));
        mover_work(shipper->mover, turn, min64(recent_ms, forwarder_pending_ms(shipper->live)));
    }
    if (shipper->homing.what && clock_steady_ms() >= shipper->homing_due_ms)
        bring_home(shipper, turn->store);
}

void shipper_follow_up(struct shipper *shipper, bool is_committed)
{
    if (shipper->remote)
        forwarder_follow_up(shipper->remote, is_committed);
    if (shipper->mover) {
        forwarder_follow_up(shipper->live, is_committed);
        mover_follow_up(shipper->mover, is_committed);
    }
    if (!is_committed)
        shipper->rest_until_ms = clock_steady_ms() + AFTER_FAILURE_MS;
}

struct recall *shipper_recall(const struct shipper *shipper)
{
    return shipper->recall;
}

static void put_fault(json_t *object, const struct fault *fault, bool with_causes)
{
    json_put_int_if(object, "failing_since", fault->since_ms, fault->since_ms / SECOND_MS);
    json_put_text(object, "error", with_causes ? fault->trouble.last.message : NULL);
}

static void put_moving(const struct shipper *shipper, bool with_causes, json_t *storage)
{
    const struct moving *moving =
        shipper->mover ? mover_state(shipper->mover) : &(struct moving){ 0 };
    const struct fault *live = shipper->live ? &forwarder_state(shipper->live)->fault : NULL;
    const int percent = progress_percent(shipper->mover ? &moving->progress : &shipper->homing);
    json_t *periods = json_put_array(storage, "periods_not_moved");

    put_fault(json_put_object(storage, "writing"), live && live->since_ms ? live : &moving->fault,
              with_causes);
    json_put_int_if(storage, "move_percent", percent >= 0, percent);
    json_put_int(storage, "chunks_moved", moving->moved);
    json_put_int(storage, "chunks_stuck", moving->stuck);
    for (enum period period = 0; period < PERIOD_COUNT; period++) {
        if (moving->keeping[period] == KEEPING_TOO_SHORT)
            json_array_append_new(periods, json_integer(period_ms(period) / SECOND_MS));
    }
}

static void put_storage(const struct shipper *shipper, bool with_causes, json_t *storage)
{
    const struct fetching fetching =
        shipper->fetcher ? fetcher_state(shipper->fetcher) : (struct fetching){ 0 };

    json_put_text(storage, "series", shipper->settings->store.series);
    put_fault(json_put_object(storage, "reading"), &fetching.fault, with_causes);
    json_put_text(storage, "missing",
                  fetching.missed_ms > clock_now_ms() - MISSING_SHOWN_MS
                      ? fetching.missing_one.message
                      : NULL);
    put_moving(shipper, with_causes, storage);
}

void shipper_put_status(const struct shipper *shipper, bool with_causes, json_t *status)
{
    const struct forwarding *state = shipper->remote ? forwarder_state(shipper->remote) : NULL;
    json_t *remote = state ? json_object() : json_null();

    put_storage(shipper, with_causes, json_put_object(status, "storage"));
    json_object_set_new(status, "remote_write", remote);
    if (!state)
        return;
    put_fault(remote, &state->fault, with_causes);
    json_put_int(remote, "behind", state->behind_ms / SECOND_MS);
    json_put_int(remote, "samples_sent", state->sent);
    json_put_int(remote, "samples_refused", state->refused);
    json_put_text(remote, "refusal", with_causes ? state->refusal.message : NULL);
}

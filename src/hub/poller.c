#include "hub/poller.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "slurm/brief.h"

/* Accounting, and the briefing, are asked once for this many polls of the queue. */
#define POLLS_PER_HISTORY 6
#define POLLS_PER_BRIEFING 6

/* Records reach the database late, so each question overlaps the last by this much. */
#define HISTORY_OVERLAP_MS (10 * MINUTE_MS)

/* After a long absence it is read in pieces, and no further back than the limit. */
#define HISTORY_PIECE_MS (6 * HOUR_MS)
#define HISTORY_FIRST_MS DAY_MS
#define HISTORY_LIMIT_MS (31 * DAY_MS)

/* Coordinators keep their rights through this many failures to ask who they are. */
#define COORDINATORS_GRACE 2

/* One thread, and its result on the way to the main thread. */
struct lane {
    pthread_t thread;
    atomic_bool full; /* the rest of the result is the main thread's while this is set */
    struct snapshot snapshot;
    struct error problem; /* empty on success */
    bool absent;          /* there is no such service here */

    /* The main thread's. */
    struct error last_problem;
    struct trouble trouble;
};

struct poller {
    const struct slurm_settings *settings;
    int stop_flag;
    int ready_flag;
    struct lane queue, history, briefing;
    struct briefing news; /* that lane's result */
    bool has_succeeded;
    bool has_no_slurm;
    int64_t started_ms;

    /* What the hub has committed. */
    _Atomic int64_t polled_ms, history_ms;
};

/* Returns once the main thread has taken the result, or false when it is time to stop. */
static bool hand_over(struct poller *poller, struct lane *lane)
{
    lane->full = true;
    flag_raise(poller->ready_flag);
    while (lane->full) {
        if (flag_wait(poller->stop_flag, 20))
            return false;
    }
    return true;
}

/* They come with the first poll, since users are shown little until PrivateData is known. */
static void add_parameters(struct asker *asker, struct snapshot *snapshot)
{
    struct briefing briefing = { 0 };

    brief_ask(asker, SNAPSHOT_PARAMETERS, &briefing);
    snapshot_copy_parts(snapshot, &briefing.lists, briefing.lists.parts);
    briefing_free(&briefing);
}

static void *poll_queue(void *context)
{
    struct poller *poller = context;
    const int64_t interval_ms = poller->settings->interval_ms;
    struct asker asker = { poller->settings->timeout_ms, .stop_flag = poller->stop_flag };
    struct lane *lane = &poller->queue;

    /* Polls fall just after frames end, which confirms each window as early as can be. */
    do {
        if (ask_cluster(&asker, &lane->snapshot, &lane->problem) == 0)
            lane->problem.message[0] = '\0';
        if (!*lane->problem.message && !poller->polled_ms)
            add_parameters(&asker, &lane->snapshot);
        lane->absent = asker.no_slurm && poller->settings->poll == TOGGLE_AUTO;
    } while (hand_over(poller, lane) &&
             !flag_wait(poller->stop_flag, interval_ms - clock_now_ms() % interval_ms + 1));
    return NULL;
}

struct roll_call {
    int64_t due_ms; /* by the steady clock */
    int grace;      /* none at first, since the stored list may be of any age */
    struct error problem;
};

/* Rights must not outlast Slurm's word for them, so this does not depend on sacct, and a list that
 * cannot be confirmed is emptied. */
static void call_roll(struct roll_call *call, struct asker asker, int64_t period_ms,
                      struct snapshot *snapshot)
{
    if (clock_steady_ms() < call->due_ms)
        return;
    call->due_ms = clock_steady_ms() + period_ms / 2;
    if (ask_coordinators(&asker, snapshot, &call->problem) == 0) {
        call->problem.message[0] = '\0';
        call->grace = COORDINATORS_GRACE;
    } else if (call->grace) {
        call->grace--;
    } else {
        snapshot->parts |= SNAPSHOT_COORDINATORS;
    }
}

/* Accounting is read only up to the last poll of the queue. A run that the hub still takes for
 * running would otherwise have its record passed over, and never offered again. */
static void *poll_history(void *context)
{
    struct poller *poller = context;
    struct asker asker = { poller->settings->timeout_ms, .stop_flag = poller->stop_flag };
    struct lane *lane = &poller->history;
    const int64_t period_ms = POLLS_PER_HISTORY * poller->settings->interval_ms;
    struct roll_call call = { 0 };
    int64_t piece_ms = HISTORY_PIECE_MS;
    int64_t wait_ms = 0;

    while (!flag_wait(poller->stop_flag, wait_ms)) {
        const int64_t polled_ms = poller->polled_ms;
        const int64_t read_ms =
            poller->history_ms ? poller->history_ms : polled_ms - HISTORY_FIRST_MS;
        const int64_t from_ms = max64(min64(read_ms, polled_ms), polled_ms - HISTORY_LIMIT_MS);
        const int64_t to_ms = min64(from_ms + piece_ms, polled_ms);
        bool good;

        wait_ms = SECOND_MS / 4;
        if (!polled_ms)
            continue;
        good = ask_history(&asker, from_ms - HISTORY_OVERLAP_MS, to_ms, &lane->snapshot,
                           &lane->problem) == 0;
        piece_ms = good ? min64(piece_ms * 2, HISTORY_PIECE_MS) : max64(piece_ms / 2, MINUTE_MS);
        call_roll(&call, asker, period_ms, &lane->snapshot);
        if (good)
            lane->problem = call.problem;
        lane->absent = asker.no_accounting || asker.no_slurm;
        wait_ms = good && to_ms < polled_ms ? 0 : period_ms;
        if (!hand_over(poller, lane))
            break;
    }
    return NULL;
}

/* It is asked only while the queue answers, so as not to add to a controller's troubles. */
static void *poll_briefing(void *context)
{
    struct poller *poller = context;
    struct asker asker = { poller->settings->timeout_ms, .stop_flag = poller->stop_flag };
    int64_t asked_after_ms = 0;
    int64_t wait_ms = 0;

    while (!flag_wait(poller->stop_flag, wait_ms)) {
        wait_ms = SECOND_MS / 10;
        if (poller->polled_ms == asked_after_ms)
            continue;
        asked_after_ms = poller->polled_ms;
        brief_ask(&asker, BRIEFING_PARTS, &poller->news);
        wait_ms = POLLS_PER_BRIEFING * poller->settings->interval_ms;
        if (!hand_over(poller, &poller->briefing))
            break;
    }
    return NULL;
}

struct poller *poller_start(const struct slurm_settings *settings, int stop_flag)
{
    struct poller *poller = xcalloc(1, sizeof(*poller));

    ask_clean_environment();
    poller->settings = settings;
    poller->started_ms = clock_now_ms();
    poller->stop_flag = stop_flag;
    poller->ready_flag = flag_create();
    poller->queue.thread = thread_start(poll_queue, poller);
    poller->history.thread = thread_start(poll_history, poller);
    poller->briefing.thread = thread_start(poll_briefing, poller);
    return poller;
}

void poller_finish(struct poller *poller)
{
    if (!poller)
        return;
    pthread_join(poller->queue.thread, NULL);
    pthread_join(poller->history.thread, NULL);
    pthread_join(poller->briefing.thread, NULL);
    briefing_free(&poller->news);
    snapshot_free(&poller->queue.snapshot);
    snapshot_free(&poller->history.snapshot);
    close(poller->ready_flag);
    free(poller);
}

int poller_flag(const struct poller *poller)
{
    return poller ? poller->ready_flag : -1;
}

/* They seldom change, so the last that were heard are nearer the truth than none. */
static void recall_flags(struct partition *partition, const struct partitions *earlier)
{
    vec_each (known, earlier) {
        if (!text_equal(known->name, partition->name))
            continue;
        partition->is_default = known->is_default;
        partition->is_hidden = known->is_hidden;
        partition->is_root_only = known->is_root_only;
        partition->needs_reservation = known->needs_reservation;
        partition->max_node_cpus = known->max_node_cpus;
        partition->max_node_bytes = known->max_node_bytes;
        partition->is_exclusive = known->is_exclusive;
        partition->is_exclusive_user = known->is_exclusive_user;
    }
}

static void commit(struct hub *hub, struct lane *lane)
{
    struct poller *poller = hub->poller;

    hub_begin(hub);
    vec_each (partition, &lane->snapshot.partitions) {
        if (partition->lacks_flags)
            recall_flags(partition, &hub->schedule.layout.partitions);
    }
    schedule_apply(hub, &lane->snapshot);
    if (hub_end(hub, &lane->problem) < 0)
        return;
    poller->has_succeeded = true;
    poller->history_ms = hub->schedule.history_ms;
    poller->polled_ms = hub->schedule.polled_ms;
}

static void collect(struct hub *hub, struct lane *lane, const char *subject, const char *if_absent)
{
    if (!lane->full)
        return;
    if (!*lane->problem.message || lane->snapshot.history_ms ||
        lane->snapshot.parts == SNAPSHOT_COORDINATORS)
        commit(hub, lane);
    lane->last_problem = lane->problem;
    if (lane->absent)
        error_format(&lane->last_problem, "%s", if_absent);
    log_trouble(&lane->trouble, subject,
                *lane->problem.message ? lane->last_problem.message : NULL);
    snapshot_free(&lane->snapshot);
    lane->full = false;
}

/* hub_end logs a failure, and the next briefing tries again. */
static void keep_parameters(struct hub *hub)
{
    struct error ignored;

    hub_begin(hub);
    schedule_save_parameters(hub);
    hub_end(hub, &ignored);
}

void poller_collect(struct hub *hub)
{
    flag_lower(hub->poller->ready_flag);
    if (hub->poller->queue.full)
        hub->poller->has_no_slurm = hub->poller->queue.absent;
    collect(hub, &hub->poller->queue, "Slurm",
            "not installed or not set up here, so there are no jobs to show");
    collect(hub, &hub->poller->history, "Slurm's accounting",
            "there is none, so a job that ends while the hub is away may be missed");
    if (hub->poller->briefing.full) {
        briefing_update(&hub->briefing, &hub->poller->news);
        keep_parameters(hub);
        briefing_free(&hub->poller->news);
        hub->poller->briefing.full = false;
    }
}

bool poller_is_in_charge(const struct hub *hub)
{
    return hub->poller && (hub->poller->has_succeeded || hub->settings->slurm.poll == TOGGLE_ON);
}

bool poller_may_be_source(const struct hub *hub)
{
    const int64_t polled_ms = hub->schedule.polled_ms;

    /* What the store had at the start may be from either, but later news was pushed. */
    return polled_ms && hub->poller &&
           (poller_is_in_charge(hub) ||
            (!hub->poller->has_no_slurm && polled_ms < hub->poller->started_ms));
}

int64_t poller_fresh_ms(const struct hub *hub)
{
    return 2 * hub->settings->slurm.interval_ms + 10 * SECOND_MS;
}

bool poller_is_stale(const struct hub *hub, int64_t now_ms)
{
    return now_ms - hub->schedule.polled_ms > poller_fresh_ms(hub) ||
           (poller_is_in_charge(hub) && *hub->poller->queue.last_problem.message);
}

json_t *poller_status(const struct hub *hub, int64_t now_ms)
{
    const int64_t polled_ms = hub->schedule.polled_ms;
    const bool stale = poller_is_stale(hub, now_ms);
    json_t *status = json_object();

    json_put_int_if(status, "time", polled_ms, polled_ms / SECOND_MS);
    json_put_int_if(status, "age", polled_ms, max64(now_ms - polled_ms, 0) / SECOND_MS);
    json_put_bool(status, "stale", stale);
    json_put_text(status, "error",
                  !stale         ? NULL
                  : !hub->poller ? "polling is turned off"
                                 : hub->poller->queue.last_problem.message);
    json_put_text(status, "accounting_error",
                  hub->poller ? hub->poller->history.last_problem.message : NULL);
    return status;
}

#include "ship/fetcher.h"

#include <poll.h>

#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "ship/probe.h"

/* An outage is to show before anybody asks for old series, and to stop showing by itself. */
#define PING_MS (10 * SECOND_MS)
#define PING_IN_TROUBLE_MS SECOND_MS

/* Of one request. It also gets windows that nobody wants, where the receipts leave holes. */
#define MOST_WINDOWS 400000
#define MOST_SUBJECTS 256
#define SPARE_WINDOWS 5000

struct fetcher {
    struct archive archive;
    struct recall *recall;
    bool allows_gaps;
    int stop_flag;
    pthread_t thread;
    pthread_mutex_t lock; /* for the state */
    struct fetching state;
};

/* Jobs and their edges lie in different hours, and long charts in few subjects. */
static int compare_receipts(const void *left, const void *right)
{
    const struct chunk_key *a = &((const struct receipt *)left)->key;
    const struct chunk_key *b = &((const struct receipt *)right)->key;

    if (a->period != b->period)
        return compare64(a->period, b->period);
    if (a->subject != b->subject)
        return compare64(a->subject, b->subject);
    return a->start_ms != b->start_ms ? compare64(a->start_ms, b->start_ms)
                                      : compare64(a->metric, b->metric);
}

/* How many receipts, from the first on, are worth one request. */
static size_t count_for_request(const struct receipt *receipts, size_t most)
{
    const enum period period = receipts->key.period;
    const int64_t windows = (int64_t)chunk_cell_count(period);
    int64_t first_ms = receipts->key.start_ms;
    int64_t last_ms = first_ms;
    bool has[METRIC_END] = { false };
    int64_t metrics = 0;
    int64_t subjects = 0;
    size_t count = 0;

    for (; count < most && receipts[count].key.period == period; count++) {
        const struct chunk_key *key = &receipts[count].key;
        int64_t blocks;

        subjects += !count || receipts[count - 1].key.subject != key->subject;
        metrics += !has[key->metric];
        has[key->metric] = true;
        first_ms = min64(first_ms, key->start_ms);
        last_ms = max64(last_ms, key->start_ms);
        blocks = (last_ms - first_ms) / chunk_length_ms(period) + 1;
        if (count && (subjects > MOST_SUBJECTS ||
                      subjects * metrics * blocks * windows >
                          min64(MOST_WINDOWS, 4 * (int64_t)count * windows + SPARE_WINDOWS)))
            break;
    }
    return count;
}

static void note_missing(struct fetcher *fetcher, const struct chunk_key *key, struct error *err)
{
    error_format(err,
                 "VictoriaMetrics no longer has all that was moved there, such as %s at %s from %s",
                 metric_info(key->metric)->name, labels_period(key->period),
                 clock_time_label(key->start_ms / SECOND_MS, "%F %H:%M %Z").text);
    pthread_mutex_lock(&fetcher->lock);
    if (!fetcher->state.missing++)
        log_line("%s", err->message);
    fetcher->state.missed_ms = clock_now_ms();
    fetcher->state.missing_one = *err;
    pthread_mutex_unlock(&fetcher->lock);
}

/* Returns whether it was as it had been left. */
static bool hand_over(struct fetcher *fetcher, const struct haul *haul,
                      const struct receipt *receipt, struct error *err)
{
    struct buf body = { 0 };
    struct chunk chunk;
    const bool is_whole = haul_has(haul, receipt, &chunk);

    if (is_whole)
        chunk_encode(&body, &chunk);
    else
        note_missing(fetcher, &receipt->key, err);
    if (is_whole || fetcher->allows_gaps)
        recall_give(fetcher->recall, receipt, &body);
    return is_whole;
}

static void note_outcome(struct fetcher *fetcher, int result, const struct error *err)
{
    if (flag_wait(fetcher->stop_flag, 0))
        return;
    pthread_mutex_lock(&fetcher->lock);
    fault_note(&fetcher->state.fault, "reading from VictoriaMetrics", result < 0 ? err : NULL);
    pthread_mutex_unlock(&fetcher->lock);
}

static int fetch(struct fetcher *fetcher, struct receipts *receipts, struct error *err)
{
    bool has_all = true;
    size_t count;

    vec_sort(receipts, compare_receipts);
    for (size_t first = 0; first < receipts->count; first += count) {
        const struct receipt *some = receipts->items + first;
        struct haul haul = { 0 };
        int result;

        count = count_for_request(some, receipts->count - first);
        result = archive_read(&fetcher->archive, some, count, &haul, err);
        note_outcome(fetcher, result, err);
        for (size_t i = 0; result == 0 && i < count; i++)
            has_all &= hand_over(fetcher, &haul, &some[i], err);
        haul_free(&haul);
        if (result < 0)
            return error_wrap(err, "older series cannot be read from VictoriaMetrics");
    }
    return has_all || fetcher->allows_gaps ? 0 : -1;
}

static void *run(void *context)
{
    struct fetcher *fetcher = context;
    struct pollfd fds[] = { { fetcher->stop_flag, POLLIN, 0 },
                            { recall_wanted_flag(fetcher->recall), POLLIN, 0 } };
    struct receipts receipts = { 0 };
    struct error err;

    for (int64_t wait_ms = 0; poll(fds, COUNT_OF(fds), (int)wait_ms) < 0 || !fds[0].revents;) {
        if (fds[1].revents) {
            recall_take(fetcher->recall, &receipts);
            recall_finish(fetcher->recall, fetch(fetcher, &receipts, &err) < 0 ? &err : NULL);
            vec_free(&receipts);
        } else {
            note_outcome(fetcher, probe_ping(&fetcher->archive, &err), &err);
            recall_tidy(fetcher->recall);
        }
        wait_ms = fetcher_state(fetcher).fault.since_ms ? PING_IN_TROUBLE_MS : PING_MS;
    }
    return NULL;
}

struct fetcher *fetcher_start(const struct archive_settings *settings, struct label store,
                              struct recall *recall, int stop_flag)
{
    struct fetcher *fetcher = xcalloc(1, sizeof(*fetcher));

    archive_open(&fetcher->archive, settings, store, stop_flag);
    fetcher->recall = recall;
    fetcher->allows_gaps = text_equal(settings->missing, "gap");
    fetcher->stop_flag = stop_flag;
    pthread_mutex_init(&fetcher->lock, NULL);
    fetcher->thread = thread_start(run, fetcher);
    return fetcher;
}

void fetcher_finish(struct fetcher *fetcher)
{
    if (!fetcher)
        return;
    pthread_join(fetcher->thread, NULL);
    pthread_mutex_destroy(&fetcher->lock);
    archive_close(&fetcher->archive);
    free(fetcher);
}

struct fetching fetcher_state(struct fetcher *fetcher)
{
    struct fetching state;

    pthread_mutex_lock(&fetcher->lock);
    state = fetcher->state;
    pthread_mutex_unlock(&fetcher->lock);
    return state;
}

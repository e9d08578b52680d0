#include "logs/placer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "logs/framer.h"
#include "logs/input.h"
#include "logs/rounds.h"

#define MAX_TRACKS 2048

/* Rows are left unplaced, and then unframed, until this many more are in view. */
#define PLACE_MARGIN 2048
#define FRAME_MARGIN 6144

struct placer {
    struct rows *rows;
    size_t framed, placed; /* how many of them are */
    size_t frame_limit;
    bool has_begun, at_end, has_times;
    int64_t given_ms, interval_ms;
    int64_t tick_ms; /* between the last two times that differed */
    struct rounds rounds;
    struct map hosts_by_name, uuids;
    struct {
        VEC_MEMBERS(struct host *);
    } hosts;
    struct host *last_host;
    size_t ended_hosts;
    int64_t track_count, row_count;
    bool was_sorted;
    struct line_count jumps, gaps;
    int64_t gap_ms;
};

struct placer *placer_create(struct rows *rows, int64_t interval_ms)
{
    struct placer *placer = xcalloc(1, sizeof(*placer));

    placer->rows = rows;
    placer->given_ms = interval_ms;
    placer->interval_ms = interval_ms ? interval_ms : SECOND_MS;
    return placer;
}

void placer_destroy(struct placer *placer)
{
    if (!placer)
        return;
    vec_each (host, &placer->hosts) {
        vec_each (track, &(*host)->tracks)
            free(*track);
        vec_free(&(*host)->tracks);
    }
    vec_free(&placer->hosts);
    map_free(&placer->hosts_by_name, free);
    map_free(&placer->uuids, NULL);
    free(placer);
}

static void drop(struct placer *placer, struct row *row)
{
    row->is_dropped = true;
    line_count_add(&placer->rows->skipped, row->line);
}

static struct host *find_host(struct placer *placer, const char *name)
{
    struct host *host = placer->last_host;

    if (!host || !text_equal(host->name, name))
        host = map_get(&placer->hosts_by_name, name);
    if (!host) {
        host = xcalloc(1, sizeof(*host));
        text_copy(host->name, sizeof(host->name), name);
        host->round = -1;
        map_put(&placer->hosts_by_name, name, host);
        *vec_push(&placer->hosts) = host;
    }
    return placer->last_host = host;
}

static struct track *add_track(struct placer *placer, struct host *host, const struct row *row)
{
    struct track *track = xcalloc(1, sizeof(*track));
    struct gpu *gpu = &track->gpu;

    track->host = host;
    track->index = row->index;
    track->round = -1;
    text_copy(track->uuid, sizeof(track->uuid), row->uuid);
    gpu->index = row->index >= 0 ? row->index : (int64_t)host->tracks.count;
    gpu->minor = -1;
    gpu->slurm_index = SLURM_INDEX_UNKNOWN;
    text_copy(gpu->model, sizeof(gpu->model), row->model);
    text_copy(gpu->bus, sizeof(gpu->bus), row->bus);
    text_copy(gpu->uuid, sizeof(gpu->uuid), row->uuid);
    /* People blank out UUIDs before they share a log. */
    for (int64_t number = gpu->index; !*gpu->uuid || map_get(&placer->uuids, gpu->uuid);
         number += NODE_MAX_GPUS)
        snprintf(gpu->uuid, sizeof(gpu->uuid), INPUT_UNNAMED "-%s%s%" PRId64, host->name,
                 *host->name ? "-" : "", number);
    map_put(&placer->uuids, gpu->uuid, track);
    host->last_track = host->tracks.count;
    *vec_push(&host->tracks) = track;
    placer->track_count++;
    return track;
}

static int identify(struct placer *placer, struct row *row, struct error *err)
{
    struct host *host = find_host(placer, row->host);

    for (size_t i = 0; i < host->tracks.count; i++) {
        host->last_track = host->last_track + 1 < host->tracks.count ? host->last_track + 1 : 0;
        row->track = host->tracks.items[host->last_track];
        /* A GPU that is lost has nothing left but its index. */
        if (row->index == row->track->index &&
            (!*row->uuid || text_equal(row->uuid, row->track->uuid)) &&
            (!*row->bus || text_equal(row->bus, row->track->gpu.bus)))
            return 0;
    }
    if (host->tracks.count == NODE_MAX_GPUS || placer->track_count == MAX_TRACKS)
        return error_set(err,
                         "line %" PRId64 " makes it more than %d GPUs on a node or %d in all; "
                         "split the log by node",
                         row->line, NODE_MAX_GPUS, MAX_TRACKS);
    row->track = add_track(placer, host, row);
    return 0;
}

/* With no times, a round starts with the first GPU, or with one that has had its turn. */
static void count_round(const struct placer *placer, struct row *row)
{
    struct track *track = row->track;
    struct host *host = track->host;

    if (track->round == host->round || track == host->tracks.items[0])
        host->round++;
    track->round = host->round;
    row->time_ms = min64(host->round, CLOCK_MAX_MS / placer->interval_ms) * placer->interval_ms;
}

/* A torn line may have a time that is far from those on both sides of it. */
static bool is_outlier(const struct placer *placer, const struct row *row)
{
    const struct rows *rows = placer->rows;
    int64_t before_ms, after_ms;

    if (row == rows->items || row == vec_last(rows) || row[-1].is_dropped)
        return false;
    before_ms = row[-1].time_ms;
    after_ms = row[1].time_ms;
    return after_ms >= before_ms &&
           (row->time_ms < before_ms - HOUR_MS || row->time_ms > after_ms + HOUR_MS) &&
           text_equal(row->host, row[-1].host) && text_equal(row->host, row[1].host);
}

static int compare_rows(const void *a, const void *b)
{
    const struct row *x = a, *y = b;

    return x->time_ms != y->time_ms ? compare64(x->time_ms, y->time_ms)
           : x->line != y->line     ? compare64(x->line, y->line)
                                    : compare64(x->index, y->index);
}

static void forget_rows(const struct placer *placer)
{
    vec_each (host, &placer->hosts) {
        (*host)->latest_ms = 0;
        vec_each (track, &(*host)->tracks)
            (*track)->row_count = 0;
    }
}

/* Whether the rows are newest first, in no order, or one GPU after another. */
static bool is_unsorted(const struct placer *placer, size_t limit)
{
    size_t back_count = 0;
    bool starts_late = false;

    for (const struct row *row = placer->rows->items; row < placer->rows->items + limit; row++) {
        struct track *track = row->track;

        if (row->is_dropped)
            continue;
        back_count += track->row_count && row->time_ms < track->last_ms;
        starts_late |= !track->row_count++ && row->time_ms < track->host->latest_ms - SECOND_MS;
        track->last_ms = row->time_ms;
        track->host->latest_ms = max64(track->host->latest_ms, row->time_ms);
    }
    forget_rows(placer);
    return starts_late || (back_count > 1 && 3 * back_count > limit);
}

static int refuse_order(struct error *err)
{
    return error_set(err, "its rows are not in the order of time, and are too many to sort here; "
                          "sort them by time, oldest first");
}

/* Times that are cut to the second or the minute are shared by several samples of a GPU. This
 * spreads the run of rows with one time up to the next. Returns where the run ends. */
static size_t spread(struct placer *placer, size_t first, size_t limit)
{
    struct row *rows = placer->rows->items;
    const int64_t time_ms = rows[first].time_ms;
    int64_t count = 0, step_ms, round = -1;
    size_t end = first;

    for (; end < limit && (rows[end].time_ms == time_ms || rows[end].is_dropped); end++)
        count += rows[end].track == rows[first].track && !rows[end].is_dropped;
    step_ms =
        end < placer->rows->count && rows[end].time_ms > time_ms ? rows[end].time_ms - time_ms : 0;
    if (!step_ms || (placer->tick_ms && step_ms > 2 * placer->tick_ms && count > 1))
        step_ms = placer->tick_ms ? placer->tick_ms : count * placer->interval_ms;
    placer->tick_ms = step_ms;
    for (size_t i = first; count > 1 && i < end; i++) {
        if (rows[i].is_dropped)
            continue;
        round += rows[i].track == rows[first].track;
        rows[i].time_ms += round * step_ms / count;
    }
    return end;
}

static int compare_steps(const void *a, const void *b)
{
    return compare64(*(const int64_t *)a, *(const int64_t *)b);
}

static void learn_interval(struct placer *placer, size_t limit)
{
    int64_t *steps = xcalloc(limit + 1, sizeof(*steps));
    size_t count = 0;

    for (const struct row *row = placer->rows->items; row < placer->rows->items + limit; row++) {
        if (row->is_dropped)
            continue;
        if (row->track->row_count++ && row->time_ms > row->track->last_ms)
            steps[count++] = row->time_ms - row->track->last_ms;
        row->track->last_ms = row->time_ms;
    }
    forget_rows(placer);
    qsort(steps, count, sizeof(*steps), compare_steps);
    if (count)
        placer->interval_ms = steps[(count - 1) / 2];
    free(steps);
}

/* Where time jumps back, all that follows is moved to go on from the latest row. */
static int carry_on(struct placer *placer, struct row *row, struct error *err)
{
    struct track *track = row->track;
    struct host *host = track->host;
    const int64_t slack_ms = MINUTE_MS + placer->interval_ms;

    row->time_ms += host->shift_ms;
    if (!track->row_count && row->time_ms < host->latest_ms - slack_ms)
        return refuse_order(err);
    if (track->row_count &&
        (row->time_ms < track->last_ms || row->time_ms < host->latest_ms - slack_ms)) {
        const int64_t to_ms = max64(host->latest_ms, track->last_ms + placer->interval_ms);

        host->shift_ms += to_ms - row->time_ms;
        row->time_ms = to_ms;
        line_count_add(&placer->jumps, row->line);
    }
    if (row->time_ms > CLOCK_MAX_MS)
        return error_set(err, "its times jump back and forth by years, as at line %" PRId64,
                         row->line);
    track->row_count++;
    placer->row_count++;
    track->last_ms = row->time_ms;
    host->latest_ms = max64(host->latest_ms, row->time_ms);
    return 0;
}

static void look_ahead(const struct placer *placer)
{
    vec_each (host, &placer->hosts) {
        vec_each (track, &(*host)->tracks)
            memset((*track)->ahead_ms, 0, sizeof((*track)->ahead_ms));
    }
    for (size_t i = placer->placed; i-- > 0;) {
        struct row *row = &placer->rows->items[i];
        int64_t *ahead;

        if (row->is_dropped)
            continue;
        ahead = row->track->ahead_ms;
        row->step_ms = ahead[0] ? ahead[0] - row->time_ms : 0;
        row->pace_ms = ahead[2] ? min64(ahead[1] - ahead[0], ahead[2] - ahead[1]) : 0;
        ahead[2] = ahead[1];
        ahead[1] = ahead[0];
        ahead[0] = row->time_ms;
    }
}

static int begin(struct placer *placer, struct error *err)
{
    size_t timed_count = 0;

    vec_each (row, placer->rows)
        timed_count += row->time_ms != ROW_NO_TIME;
    placer->has_times = 2 * timed_count > placer->rows->count;
    return rounds_learn(&placer->rounds, placer->rows, placer->has_times, err);
}

static int identify_all(struct placer *placer, size_t limit, struct error *err)
{
    for (size_t i = placer->placed; i < limit; i++) {
        struct row *row = &placer->rows->items[i];

        if (row->is_dropped)
            continue;
        if ((row->index < 0 && !*row->uuid && !*row->bus) ||
            (placer->has_times && (row->time_ms == ROW_NO_TIME || is_outlier(placer, row))))
            drop(placer, row);
        else if (identify(placer, row, err) < 0)
            return -1;
        else if (!placer->has_times)
            count_round(placer, row);
    }
    return 0;
}

int placer_update(struct placer *placer, bool at_end, struct error *err)
{
    struct rows *rows = placer->rows;
    const bool is_first = !placer->has_begun;
    size_t limit = at_end ? rows->count : rows->count - PLACE_MARGIN;

    placer->has_begun = true;
    placer->at_end = at_end;
    if (!rows->count)
        return 0;
    if (is_first && begin(placer, err) < 0)
        return -1;
    /* Rows with one time stay together. */
    while (limit + PLACE_MARGIN / 2 < rows->count &&
           rows->items[limit].time_ms == rows->items[limit - 1].time_ms)
        limit++;
    limit = rounds_assign(&placer->rounds, rows, placer->placed, limit);
    if (identify_all(placer, limit, err) < 0)
        return -1;
    if (is_first && placer->has_times && is_unsorted(placer, limit)) {
        if (!at_end)
            return refuse_order(err);
        vec_sort(rows, compare_rows);
        placer->was_sorted = true;
    }
    for (size_t i = placer->placed; placer->has_times && i < limit;)
        i = rows->items[i].is_dropped ? i + 1 : spread(placer, i, limit);
    if (is_first && placer->has_times)
        learn_interval(placer, limit);
    for (; placer->placed < limit; placer->placed++) {
        struct row *row = &rows->items[placer->placed];

        if (!row->is_dropped && carry_on(placer, row, err) < 0)
            return -1;
    }
    look_ahead(placer);
    placer->frame_limit = at_end ? limit : limit - FRAME_MARGIN;
    return 0;
}

/* A step is a gap if it is much longer than the usual one, and than those on either side of it:
 * another run may have added to the log at another pace. */
static int64_t covered_ms(struct placer *placer, const struct row *row)
{
    int64_t *steps = row->track->steps_ms;
    const int64_t usual_ms = max64(placer->interval_ms, min64(steps[0], steps[1]));

    steps[1] = steps[0];
    steps[0] = row->step_ms;
    if (row->step_ms <= 4 * max64(usual_ms, row->pace_ms) + 5 * SECOND_MS)
        return row->step_ms ? row->step_ms : usual_ms;
    if (row->track == row->track->host->tracks.items[0]) {
        line_count_add(&placer->gaps, row->line);
        placer->gap_ms += row->step_ms - usual_ms;
    }
    return usual_ms;
}

static void make_room(struct placer *placer)
{
    struct rows *rows = placer->rows;

    rows->count -= placer->framed;
    memmove(rows->items, rows->items + placer->framed, rows->count * sizeof(*rows->items));
    placer->placed -= placer->framed;
    placer->framed = placer->frame_limit = 0;
}

bool placer_next(struct placer *placer, struct frame *frame)
{
    for (; placer->framed < placer->frame_limit; placer->framed++) {
        struct row *row = &placer->rows->items[placer->framed];

        /* A GPU with one row in a long log is made up by a torn line. */
        if (!row->is_dropped && row->track->row_count == 1 &&
            placer->row_count > 20 * placer->track_count)
            drop(placer, row);
        if (row->is_dropped)
            continue;
        if (framer_next(row->track->host, row->time_ms, frame))
            return true;
        framer_add(row, (struct span){ row->time_ms, row->time_ms + covered_ms(placer, row) });
    }
    if (!placer->at_end) {
        if (placer->framed)
            make_room(placer);
        return false;
    }
    for (; placer->ended_hosts < placer->hosts.count; placer->ended_hosts++) {
        if (framer_next(placer->hosts.items[placer->ended_hosts], 4 * CLOCK_MAX_MS, frame))
            return true;
    }
    return false;
}

int64_t placer_interval_ms(const struct placer *placer)
{
    return placer->interval_ms;
}

void placer_warn(const struct placer *placer, struct strings *warnings)
{
    const struct line_count *jumps = &placer->jumps, *gaps = &placer->gaps;

    if (!placer->has_times && !placer->given_ms)
        warn(warnings, "It has no timestamps; assumed 1 s between samples, which --interval sets.");
    if (placer->has_times && placer->given_ms)
        warn(warnings, "It has timestamps, so --interval is not used.");
    rounds_warn(&placer->rounds, placer->has_times, warnings);
    if (placer->was_sorted)
        warn(warnings, "Its rows are not in the order of time, so they were sorted.");
    if (jumps->count)
        warn(warnings,
             "Its time jumps back %" PRId64 " time%s, first at line %" PRId64 ", as when two runs "
             "write to one file; what follows each jump is placed after what came before.",
             jumps->count, plural(jumps->count), jumps->first);
    if (gaps->count)
        warn(warnings,
             "It has %" PRId64 " gap%s with no samples, %s in all, first after line %" PRId64 ".",
             gaps->count, plural(gaps->count),
             clock_duration_label(placer->gap_ms / SECOND_MS).text, gaps->first);
}

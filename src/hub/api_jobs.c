/* The list of jobs: filtered, then folded, sorted and cut into pages. */
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/poller.h"
#include "hub/tracker.h"
#include "model/choices.h"
#include "model/hostlist.h"
#include "report/timeline.h"

#define SEARCH_MAX_WORDS 64

/* As in CHOICES_JOB_SORT. */
enum sort_key {
    BY_ID,
    BY_SUBMIT,
    BY_START,
    BY_END,
    BY_ELAPSED,
    BY_GPUS,
    BY_UTIL,
    BY_LOST,
    BY_NAME,
    BY_USER,
    BY_ACCOUNT,
    BY_PARTITION,
    BY_STATE,
    BY_VERDICT,
    BY_NOW
};

/* Where a row sorts. A cursor is one of these, so pages stay in step while jobs come and go. */
struct position {
    int64_t number;
    int64_t tie;
    char text[64];
};

struct row {
    struct digest digest;
    struct position position;
    struct util_course course;
};

struct listing {
    struct hub *hub;
    const struct request *request;
    const char *users, *accounts, *partitions, *verdicts; /* NULL for any */
    struct buf states;                                    /* empty for any */
    struct strings words;                                 /* to search for */
    struct node_filter nodes;
    int64_t since_ms, until_ms;
    bool expand, reverse, with_timeline;
    int sort;
    struct {
        VEC_MEMBERS(struct row *);
    } rows;
    struct map arrays; /* of rows */
};

static bool read_states(struct request *request, struct listing *listing)
{
    const char *states = request_parameter(request, "state");
    struct strings words = { 0 };
    const char *bad = NULL;

    strings_split(&words, states ? states : "", ", ");
    vec_each (word, &words) {
        if (job_state_named(*word))
            buf_join(&listing->states, ",", job_state_named(*word));
        else
            bad = *word;
    }
    if (bad)
        request_refuse(
            request, 400, "bad_request",
            "'%.80s' is not one of Slurm's job states, such as running, pending or failed%s", bad,
            state_named(bad) >= 0 ? "; it is a verdict" : "");
    strings_free(&words);
    return !bad;
}

static bool check_verdicts(struct request *request, const char *verdicts)
{
    struct strings words = { 0 };
    const char *bad = NULL;

    strings_split(&words, verdicts ? verdicts : "", ", ");
    vec_each (word, &words)
        bad = state_named(*word) < 0 ? *word : bad;
    if (bad)
        request_refuse(request, 400, "bad_request",
                       "'%.80s' is not a verdict, such as idle or working", bad);
    strings_free(&words);
    return !bad;
}

static bool read_filters(struct request *request, struct listing *listing)
{
    const char *search = request_parameter(request, "search");

    strings_split(&listing->words, search ? search : "", " ");
    if (listing->words.count > SEARCH_MAX_WORDS) {
        request_refuse(request, 400, "bad_request", "search: at most %d words", SEARCH_MAX_WORDS);
        return false;
    }
    listing->users = request_parameter(request, "user");
    listing->accounts = request_parameter(request, "account");
    listing->partitions = request_parameter(request, "partition");
    listing->verdicts = request_parameter(request, "verdict");
    listing->until_ms = CLOCK_MAX_MS;
    if (!request_time(request, "until", &listing->until_ms))
        return false;
    listing->since_ms = max64(min64(listing->until_ms, request->now_ms) - DAY_MS, 0);
    return request_time(request, "since", &listing->since_ms) &&
           request_in_order(request, listing->since_ms, listing->until_ms) &&
           request_flag(request, "expand", &listing->expand) &&
           request_flag(request, "reverse", &listing->reverse) &&
           request_flag(request, "timeline", &listing->with_timeline) &&
           request_choice(request, "sort", CHOICES_JOB_SORT, &listing->sort) &&
           read_states(request, listing) && check_verdicts(request, listing->verdicts) &&
           request_nodes(request, &listing->nodes);
}

/* A pending job may name several partitions. */
static bool has_any(const char *wanted, const char *list)
{
    return !wanted || text_lists_meet(wanted, list);
}

static bool is_on_nodes(const struct listing *listing, const struct job *job)
{
    struct strings names = { 0 };
    struct error ignored;
    bool found = !listing->nodes.names.count;

    if (!found)
        hostlist_expand(job->nodes, &names, &ignored);
    vec_each (name, &names)
        found = found || map_get(&listing->nodes.set, *name);
    strings_free(&names);
    return found;
}

static bool passes(const struct listing *listing, const struct job *job)
{
    return auth_may_see(listing->hub, &listing->request->caller, job) &&
           (job->start_s ? job->start_s : job->submit_s) * SECOND_MS <= listing->until_ms &&
           has_any(listing->users, job->user) && has_any(listing->accounts, job->account) &&
           has_any(listing->partitions, job->partition) &&
           (!listing->states.length || text_list_has(listing->states.data, job->state)) &&
           is_on_nodes(listing, job);
}

static struct row *row_for(struct listing *listing, const struct run *run)
{
    const bool folds = run->job.array_id && !listing->expand;
    char *key = folds ? run_array_key(run) : NULL;
    struct row *row = key ? map_get(&listing->arrays, key) : NULL;

    if (!row) {
        row = xcalloc(1, sizeof(*row));
        row->digest.folded = folds;
        *vec_push(&listing->rows) = row;
    }
    if (key)
        map_put(&listing->arrays, key, row);
    free(key);
    return row;
}

static void visit(void *context, const struct stored_run *stored)
{
    struct listing *listing = context;
    struct standing standing;
    struct row *row;

    if (!passes(listing, &stored->run.job))
        return;
    tracker_standing(listing->hub, stored, listing->request->now_ms, &standing);
    row = row_for(listing, &stored->run);
    digest_add(&row->digest, &standing.view);
    if (listing->with_timeline && !row->digest.folded)
        timeline_find_course(&row->course, &stored->run, standing.view.summary);
    summary_free(&standing.summary);
}

/* Live views ask only for what is in the queue, and memory has all of that. */
static void visit_runs(struct listing *listing)
{
    struct strings states = { 0 };
    bool is_in_queue = listing->states.length;

    strings_split(&states, buf_text(&listing->states), ",");
    vec_each (state, &states)
        is_in_queue &= !job_is_over(&(struct job){ .state = *state });
    strings_free(&states);
    if (!is_in_queue) {
        store_visit_runs(listing->hub->store, listing->since_ms / SECOND_MS, visit, listing);
        return;
    }
    vec_each (entry, &listing->hub->roster.entries)
        visit(listing, &(*entry)->stored);
}

static const char *verdict_of(const struct digest *digest)
{
    return digest->has_verdict ? state_name(tally_verdict(&digest->tally)) : "";
}

static const char *state_now_of(const struct digest *digest)
{
    return digest->has_verdict && job_is_active(&digest->job)
               ? state_name(tally_state_now(&digest->tally))
               : "";
}

/* The worst comes first. */
static int64_t rank_now(const struct digest *digest)
{
    static const char *const order[] = { "hung",    "down",    "idle",    "starved",  "light",
                                         "startup", "unknown", "working", "suspended" };
    const char *state = state_now_of(digest);
    size_t rank = 0;

    while (rank < COUNT_OF(order) && !text_equal(order[rank], state))
        rank++;
    return (int64_t)rank;
}

/* What is unknown or still to come sorts last, except that the greatest loss comes first. */
static int64_t sort_number(const struct digest *digest, enum sort_key key)
{
    const struct job *job = &digest->job;
    const double util = point_mean(&digest->tally.figures[FIGURE_UTIL]);
    const int64_t last = CLOCK_MAX_MS;
    const int64_t family = job->array_id ? job->array_id : job->het_id;
    const int64_t part = digest->folded ? 0 : job->array_id ? job->array_task : job->het_offset;

    switch (key) {
    case BY_ID:
        return ((family ? family : job->job_id) << 24) + (part & 0xffffff);
    case BY_SUBMIT:
        return job->submit_s;
    case BY_START:
        return job->start_s ? job->start_s : last;
    case BY_END:
        return job->end_s ? job->end_s : last;
    case BY_ELAPSED:
        return digest->elapsed_s;
    case BY_GPUS:
        return job->gpu_count;
    case BY_UTIL:
        return isnan(util) ? last : llround(util * 1000);
    case BY_LOST:
        return -llround(tally_lost_ms(&digest->tally));
    case BY_NOW:
        return rank_now(digest);
    default:
        return 0;
    }
}

static struct position position_of(const struct digest *digest, enum sort_key key)
{
    const struct job *job = &digest->job;
    const char *const texts[] = { [BY_NAME] = job->name,
                                  [BY_USER] = job->user,
                                  [BY_ACCOUNT] = job->account,
                                  [BY_PARTITION] = job->partition,
                                  [BY_STATE] = job->state,
                                  [BY_VERDICT] = verdict_of(digest),
                                  [BY_NOW] = NULL };
    struct position position = { sort_number(digest, key), digest->first_run_id, "" };

    /* Only ASCII goes through a cursor unchanged. */
    text_copy(position.text, sizeof(position.text), texts[key] ? texts[key] : "");
    for (char *at = position.text; *at; at++)
        *at = *at & 0x80 ? '~' : *at;
    return position;
}

static int compare_positions(const struct position *a, const struct position *b)
{
    int order = compare64(a->number, b->number);

    if (!order)
        order = text_compare_natural(a->text, b->text);
    return order ? order : compare64(a->tie, b->tie);
}

static int compare_rows(const void *a, const void *b)
{
    return compare_positions(&(*(struct row *const *)a)->position,
                             &(*(struct row *const *)b)->position);
}

static bool parse_cursor(const char *text, struct position *position)
{
    const bool negative = text_skip(&text, "-");

    if (!number_scan(&text, &position->number) || !text_skip(&text, ".") ||
        !number_scan(&text, &position->tie) || !text_skip(&text, "."))
        return false;
    position->number *= negative ? -1 : 1;
    text_copy(position->text, sizeof(position->text), text);
    return true;
}

static bool has_words(const struct digest *digest, const struct strings *words)
{
    const struct job *job = &digest->job;
    const struct name id = name_of_job(job);
    const char *const texts[] = { id.text,
                                  job->name,
                                  job->user,
                                  job->account,
                                  job->partition,
                                  job->state,
                                  job_is_pending(job) ? job->reason : "",
                                  state_now_of(digest) };

    vec_each (word, words) {
        bool found = false;

        for (size_t i = 0; i < COUNT_OF(texts) && !found; i++)
            found = strcasestr(texts[i], *word);
        if (!found)
            return false;
    }
    return true;
}

static bool is_wanted(const struct listing *listing, const struct digest *digest)
{
    return (!listing->verdicts || text_list_has(listing->verdicts, verdict_of(digest))) &&
           (!listing->words.count || has_words(digest, &listing->words));
}

static json_t *row_json(const struct listing *listing, const struct row *row)
{
    json_t *item = digest_json(&row->digest);

    if (listing->with_timeline)
        timeline_put_course(item, &row->course);
    return item;
}

static void fill_page(struct listing *listing, struct page *page, const struct position *after)
{
    const int direction = listing->reverse ? -1 : 1;
    const struct position *last = NULL;
    int64_t total = 0;

    vec_each (row, &listing->rows) {
        (*row)->position = position_of(&(*row)->digest, listing->sort);
        total += is_wanted(listing, &(*row)->digest);
    }
    json_put_int(page->answer, "total", total);
    vec_sort(&listing->rows, compare_rows);
    for (size_t i = 0; i < listing->rows.count; i++) {
        const struct row *row =
            listing->rows.items[listing->reverse ? listing->rows.count - 1 - i : i];

        if ((after && compare_positions(&row->position, after) * direction <= 0) ||
            !is_wanted(listing, &row->digest))
            continue;
        if (last && json_array_size(page->items) == page->limit) {
            json_object_set_new(
                page->answer, "next",
                json_sprintf("%" PRId64 ".%" PRId64 ".%s", last->number, last->tie, last->text));
            return;
        }
        json_array_append_new(page->items, row_json(listing, row));
        last = &row->position;
    }
}

void api_jobs(struct hub *hub, struct request *request)
{
    struct listing listing = { .hub = hub, .request = request };
    struct position after;
    struct page page;

    if (read_filters(request, &listing) && request_page(request, &page)) {
        if (*page.cursor && !parse_cursor(page.cursor, &after)) {
            request_refuse(request, 400, "bad_request",
                           "cursor: that is not the \"next\" of a page");
        } else {
            visit_runs(&listing);
            fill_page(&listing, &page, *page.cursor ? &after : NULL);
            json_object_set_new(page.answer, "scheduler", poller_status(hub, request->now_ms));
        }
    }
    vec_each (row, &listing.rows) {
        digest_free(&(*row)->digest);
        free(*row);
    }
    vec_free(&listing.rows);
    map_free(&listing.arrays, NULL);
    node_filter_free(&listing.nodes);
    buf_free(&listing.states);
    strings_free(&listing.words);
}

/* The list of jobs: filtered, then folded, sorted and cut into pages. Only the places of the rows
 * that may be on the page are kept, and only the runs that are on it are read in full. */
#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/job_order.h"
#include "hub/poller.h"
#include "hub/register.h"
#include "hub/tracker.h"
#include "model/choices.h"
#include "model/hostlist.h"
#include "report/timeline.h"

#define SEARCH_MAX_WORDS 64

struct row {
    struct position position;   /* its tie is the id of a single run */
    const struct digest *array; /* NULL for a single run */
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
    struct page page;
    struct position after; /* if the page has a cursor */

    int64_t total;
    struct {
        VEC_MEMBERS(struct row);
    } rows;
    bool is_trimmed; /* the row at the page's limit is the first that is not on it, so far */
    struct {
        VEC_MEMBERS(struct digest *);
    } arrays;
    struct map arrays_by_key;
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

    /* Most jobs have one node, and its name needs no expanding. */
    if (!found && !strpbrk(job->nodes, "[],"))
        return map_get(&listing->nodes.set, job->nodes);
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
                                  job_order_state_now(digest) };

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
    return (!listing->verdicts || text_list_has(listing->verdicts, job_order_verdict(digest))) &&
           (!listing->words.count || has_words(digest, &listing->words));
}

static int compare_rows(const void *a, const void *b)
{
    return job_order_compare(&((const struct row *)a)->position,
                             &((const struct row *)b)->position);
}

static int compare_rows_reversed(const void *a, const void *b)
{
    return -compare_rows(a, b);
}

static bool comes_before(const struct listing *listing, const struct position *a,
                         const struct position *b)
{
    const int order = job_order_compare(a, b);

    return listing->reverse ? order > 0 : order < 0;
}

/* Keeps a page, and one row to tell that there is another. */
static void trim(struct listing *listing)
{
    vec_sort(&listing->rows, listing->reverse ? compare_rows_reversed : compare_rows);
    listing->is_trimmed = listing->rows.count > listing->page.limit;
    if (listing->is_trimmed)
        listing->rows.count = listing->page.limit + 1;
}

static void offer(struct listing *listing, const struct digest *digest)
{
    const size_t limit = listing->page.limit;
    struct row row = { .array = digest->folded ? digest : NULL };

    if (!is_wanted(listing, digest))
        return;
    listing->total++;
    row.position = job_order_position(digest, listing->sort);
    if ((*listing->page.cursor && !comes_before(listing, &listing->after, &row.position)) ||
        (listing->is_trimmed &&
         !comes_before(listing, &row.position, &listing->rows.items[limit].position)))
        return;
    *vec_push(&listing->rows) = row;
    if (listing->rows.count > 2 * limit + 1)
        trim(listing);
}

static void take(struct listing *listing, const struct brief *brief)
{
    struct digest *array;
    char *key;

    if (!brief->digest.job.array_id || listing->expand) {
        offer(listing, &brief->digest);
        return;
    }
    key = run_array_key(&(struct run){ .job = brief->digest.job, .origin_s = brief->origin_s });
    array = map_get(&listing->arrays_by_key, key);
    if (!array) {
        array = *vec_push(&listing->arrays) = xcalloc(1, sizeof(*array));
        array->folded = true;
        map_put(&listing->arrays_by_key, key, array);
    }
    digest_merge(array, &brief->digest, listing->hub->schedule.polled_ms);
    free(key);
}

static void visit_ended(void *context, const struct brief *brief)
{
    if (passes(context, &brief->digest.job))
        take(context, brief);
}

static void visit_entry(struct listing *listing, const struct stored_run *stored)
{
    struct brief brief;

    if (!passes(listing, &stored->run.job))
        return;
    register_brief(listing->hub, stored, listing->request->now_ms, &brief);
    take(listing, &brief);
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
    vec_each (entry, &listing->hub->roster.entries) {
        if (is_in_queue || !(*entry)->stored.run.job.end_s)
            visit_entry(listing, &(*entry)->stored);
    }
    if (!is_in_queue)
        register_visit_ended(listing->hub, listing->since_ms / SECOND_MS, listing->request->now_ms,
                             visit_ended, listing);
    vec_each (array, &listing->arrays)
        offer(listing, *array);
}

static void add_item(struct listing *listing, const struct digest *digest,
                     const struct run_view *view)
{
    struct util_course course = { 0 };
    json_t *item = digest_json(digest);

    if (listing->with_timeline && view)
        timeline_find_course(&course, view->run, view->summary);
    if (listing->with_timeline)
        timeline_put_course(item, &course);
    json_array_append_new(listing->page.items, item);
}

static void add_run(struct listing *listing, int64_t id)
{
    struct stored_runs found = { 0 };

    store_find_run(listing->hub->store, id, &found);
    for (size_t i = 0; i < found.count && !store_failed(listing->hub->store); i++) {
        struct standing standing;
        struct digest digest;

        tracker_standing(listing->hub, &found.items[i], listing->request->now_ms, &standing);
        digest_borrow(&digest, &standing.view);
        add_item(listing, &digest, &standing.view);
        summary_free(&standing.summary);
    }
    stored_runs_free(&found);
}

static void fill_page(struct listing *listing)
{
    const struct page *page = &listing->page;

    trim(listing);
    for (size_t i = 0; i < listing->rows.count && i < page->limit; i++) {
        const struct row *row = &listing->rows.items[i];

        if (row->array)
            add_item(listing, row->array, NULL);
        else
            add_run(listing, row->position.tie);
    }
    json_put_int(page->answer, "total", listing->total);
    if (listing->is_trimmed)
        json_object_set_new(page->answer, "next",
                            job_order_cursor(&listing->rows.items[page->limit - 1].position));
}

void api_jobs(struct hub *hub, struct request *request)
{
    struct listing listing = { .hub = hub, .request = request };

    if (read_filters(request, &listing) && request_page(request, &listing.page)) {
        if (*listing.page.cursor && !job_order_parse_cursor(listing.page.cursor, &listing.after)) {
            request_refuse(request, 400, "bad_request",
                           "cursor: that is not the \"next\" of a page");
        } else {
            visit_runs(&listing);
            fill_page(&listing);
            json_object_set_new(listing.page.answer, "scheduler",
                                poller_status(hub, request->now_ms));
        }
    }
    vec_each (array, &listing.arrays) {
        digest_free(*array);
        free(*array);
    }
    vec_free(&listing.arrays);
    vec_free(&listing.rows);
    map_free(&listing.arrays_by_key, NULL);
    node_filter_free(&listing.nodes);
    buf_free(&listing.states);
    strings_free(&listing.words);
}

#include "report/shortlist.h"

#include "base/number.h"
#include "base/text.h"

#define MOST_ROWS 9
#define MOST_ENDED 3

/* That each shelf gets, however full the others are. */
#define LEAST_ROWS 2

enum shelf {
    SHELF_ACTIVE,
    SHELF_PENDING,
    SHELF_ENDED,
    SHELF_COUNT
};

void shortlist_add(struct shortlist *shortlist, const struct run_view *view)
{
    char *key = run_array_key(view->run);
    struct digest *digest = key ? map_get(&shortlist->arrays, key) : NULL;

    if (!digest) {
        digest = xcalloc(1, sizeof(*digest));
        digest->folded = key;
        *vec_push(shortlist) = digest;
    }
    if (key)
        map_put(&shortlist->arrays, key, digest);
    digest_add(digest, view);
    free(key);
}

static enum shelf shelf_of(const struct job *job)
{
    return job_is_active(job) ? SHELF_ACTIVE : job_is_pending(job) ? SHELF_PENDING : SHELF_ENDED;
}

static bool is_in_trouble(const struct digest *digest)
{
    const enum state now = tally_state_now(&digest->tally);

    return digest->has_verdict && (now == STATE_IDLE || now == STATE_HUNG || now == STATE_DOWN);
}

/* Running jobs that need a look come first, pending ones oldest first, and the rest latest first.
 */
static int compare_digests(const void *left, const void *right)
{
    const struct digest *a = *(struct digest *const *)left, *b = *(struct digest *const *)right;
    const enum shelf shelf = shelf_of(&a->job);
    int order = compare64(shelf, shelf_of(&b->job));

    if (!order && shelf == SHELF_ACTIVE)
        order = compare64(is_in_trouble(b), is_in_trouble(a));
    if (!order && shelf == SHELF_ACTIVE)
        order = compare64((int64_t)tally_lost_ms(&b->tally), (int64_t)tally_lost_ms(&a->tally));
    if (!order && shelf == SHELF_ACTIVE)
        order = compare64(b->job.gpu_count, a->job.gpu_count);
    if (!order && shelf == SHELF_ENDED)
        order = compare64(b->job.end_s, a->job.end_s);
    if (!order)
        order = compare64(a->job.submit_s, b->job.submit_s);
    return order ? order : compare64(a->job.job_id, b->job.job_id);
}

static void count(json_t *counts, const char *state, int64_t more)
{
    if (text_list_has("RUNNING,SUSPENDED,PENDING", state))
        json_put_int(counts, state, json_int_at(counts, state) + more);
}

static void share_out(const int64_t *wanted, int64_t *room)
{
    int64_t left = MOST_ROWS;

    for (enum shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
        room[shelf] = min64(wanted[shelf], LEAST_ROWS);
        left -= room[shelf];
    }
    for (enum shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
        const int64_t more = min64(wanted[shelf] - room[shelf], left);

        room[shelf] += more;
        left -= more;
    }
}

void shortlist_finish(struct shortlist *shortlist, json_t *answer)
{
    json_t *counts = json_put_object(answer, "counts");
    json_t *jobs = json_put_array(answer, "jobs");
    int64_t wanted[SHELF_COUNT] = { 0 };
    int64_t room[SHELF_COUNT];

    vec_sort(shortlist, compare_digests);
    vec_each (digest, shortlist) {
        wanted[shelf_of(&(*digest)->job)]++;
        if (!(*digest)->folded)
            count(counts, (*digest)->job.state, 1);
        vec_each (tasks, &(*digest)->tasks)
            count(counts, tasks->state, tasks->count);
    }
    wanted[SHELF_ENDED] = min64(wanted[SHELF_ENDED], MOST_ENDED);
    share_out(wanted, room);
    json_put_int(answer, "jobs_left_out",
                 wanted[SHELF_ACTIVE] - room[SHELF_ACTIVE] + wanted[SHELF_PENDING] -
                     room[SHELF_PENDING]);
    vec_each (digest, shortlist) {
        if (room[shelf_of(&(*digest)->job)]-- > 0)
            json_array_append_new(jobs, digest_json(*digest));
        digest_free(*digest);
        free(*digest);
    }
    map_free(&shortlist->arrays, NULL);
    vec_free(shortlist);
}

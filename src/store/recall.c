#include "store/recall.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/map.h"
#include "base/thread.h"

/* What is at hand lies in two generations, and use brings a chunk into the young one. The old one
 * is dropped when the young one has reached either of these. */
#define GENERATION_MS (2 * MINUTE_MS)
#define GENERATION_BYTES ((size_t)192 << 20)
#define OVERHEAD_BYTES 128

/* How often a reader that waits looks for its interruption. */
#define PATIENCE_NS 50000000L

struct recall {
    pthread_mutex_t lock;
    pthread_cond_t has_finished;
    int wanted_flag, finished_flag;

    struct map young, old; /* of struct buf */
    size_t young_bytes;
    int64_t young_since_ms;

    struct receipts wanted;
    struct map wanted_names;
    int64_t taken, finished, failed; /* the numbers of the last fetches that were */
    struct error failure;
};

static struct label name_of(const struct receipt *receipt)
{
    struct label name;

    snprintf(name.text, sizeof(name.text), "%d %" PRIx64 " %x %x", receipt->key.period,
             chunk_id_of(&receipt->key), receipt->layer, receipt->checksum);
    return name;
}

static void free_body(void *body)
{
    if (body)
        buf_free(body);
    free(body);
}

struct recall *recall_create(void)
{
    struct recall *recall = xcalloc(1, sizeof(*recall));

    pthread_mutex_init(&recall->lock, NULL);
    pthread_cond_init(&recall->has_finished, NULL);
    recall->wanted_flag = flag_create();
    recall->finished_flag = flag_create();
    recall->young_since_ms = clock_steady_ms();
    return recall;
}

void recall_destroy(struct recall *recall)
{
    if (!recall)
        return;
    map_free(&recall->young, free_body);
    map_free(&recall->old, free_body);
    map_free(&recall->wanted_names, NULL);
    vec_free(&recall->wanted);
    close(recall->wanted_flag);
    close(recall->finished_flag);
    pthread_cond_destroy(&recall->has_finished);
    pthread_mutex_destroy(&recall->lock);
    free(recall);
}

static void keep(struct recall *recall, const char *name, struct buf *body)
{
    free_body(map_get(&recall->young, name));
    map_put(&recall->young, name, body);
    recall->young_bytes += body->capacity + OVERHEAD_BYTES;
}

static const struct buf *find(struct recall *recall, const char *name)
{
    struct buf *body = map_get(&recall->young, name);

    if (body)
        return body;
    body = map_get(&recall->old, name);
    if (body) {
        map_remove(&recall->old, name);
        keep(recall, name, body);
    }
    return body;
}

static void age(struct recall *recall)
{
    if (recall->young_bytes < GENERATION_BYTES &&
        clock_steady_ms() - recall->young_since_ms < GENERATION_MS)
        return;
    map_free(&recall->old, free_body);
    recall->old = recall->young;
    recall->young = (struct map){ 0 };
    recall->young_bytes = 0;
    recall->young_since_ms = clock_steady_ms();
}

static bool ask(struct recall *recall, const struct receipts *receipts)
{
    bool has_all = true;

    vec_each (receipt, receipts) {
        const struct label name = name_of(receipt);

        if (find(recall, name.text))
            continue;
        has_all = false;
        if (map_get(&recall->wanted_names, name.text))
            continue;
        map_put(&recall->wanted_names, name.text, recall);
        *vec_push(&recall->wanted) = *receipt;
    }
    if (!has_all)
        flag_raise(recall->wanted_flag);
    return has_all;
}

bool recall_ask(struct recall *recall, const struct receipts *receipts)
{
    bool has_all;

    pthread_mutex_lock(&recall->lock);
    has_all = ask(recall, receipts);
    pthread_mutex_unlock(&recall->lock);
    return has_all;
}

static int outcome(const struct recall *recall, int64_t ticket, struct error *err)
{
    if (recall->finished < ticket)
        return 0;
    if (recall->failed < ticket)
        return 1;
    *err = recall->failure;
    return -1;
}

static void wait_a_little(struct recall *recall)
{
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + PATIENCE_NS) / 1000000000L;
    until.tv_nsec = (until.tv_nsec + PATIENCE_NS) % 1000000000L;
    pthread_cond_timedwait(&recall->has_finished, &recall->lock, &until);
}

int recall_wait(struct recall *recall, const struct receipts *receipts,
                const atomic_bool *is_interrupted, struct error *err)
{
    int result = 1;

    pthread_mutex_lock(&recall->lock);
    if (!ask(recall, receipts)) {
        const int64_t ticket = recall->taken + 1;

        while (!(result = outcome(recall, ticket, err)) && !*is_interrupted)
            wait_a_little(recall);
        if (result < 0 && ask(recall, receipts))
            result = 1;
    }
    pthread_mutex_unlock(&recall->lock);
    return result > 0 ? 0 : result < 0 ? -1 : error_set(err, "interrupted");
}

bool recall_get(struct recall *recall, const struct receipt *receipt, struct buf *body)
{
    const struct buf *found;

    pthread_mutex_lock(&recall->lock);
    found = find(recall, name_of(receipt).text);
    if (found && found->length)
        buf_append(body, found->data, found->length);
    pthread_mutex_unlock(&recall->lock);
    return found;
}

int recall_wanted_flag(const struct recall *recall)
{
    return recall->wanted_flag;
}

void recall_take(struct recall *recall, struct receipts *receipts)
{
    pthread_mutex_lock(&recall->lock);
    receipts->count = 0;
    /* Some were asked for again while the last fetch was getting them. */
    vec_each (receipt, &recall->wanted) {
        if (!find(recall, name_of(receipt).text))
            *vec_push(receipts) = *receipt;
    }
    vec_free(&recall->wanted);
    map_free(&recall->wanted_names, NULL);
    flag_lower(recall->wanted_flag);
    recall->taken++;
    pthread_mutex_unlock(&recall->lock);
}

void recall_give(struct recall *recall, const struct receipt *receipt, struct buf *body)
{
    struct buf *own = xcalloc(1, sizeof(*own));

    *own = *body;
    *body = (struct buf){ 0 };
    pthread_mutex_lock(&recall->lock);
    age(recall);
    keep(recall, name_of(receipt).text, own);
    pthread_mutex_unlock(&recall->lock);
}

void recall_finish(struct recall *recall, const struct error *failure)
{
    pthread_mutex_lock(&recall->lock);
    recall->finished = recall->taken;
    if (failure) {
        recall->failed = recall->taken;
        recall->failure = *failure;
    }
    pthread_cond_broadcast(&recall->has_finished);
    flag_raise(recall->finished_flag);
    pthread_mutex_unlock(&recall->lock);
}

int recall_finished_flag(const struct recall *recall)
{
    return recall->finished_flag;
}

int64_t recall_ticket(struct recall *recall)
{
    int64_t ticket;

    pthread_mutex_lock(&recall->lock);
    ticket = recall->taken + (recall->wanted.count > 0);
    pthread_mutex_unlock(&recall->lock);
    return ticket;
}

int recall_outcome(struct recall *recall, int64_t ticket, struct error *err)
{
    int result;

    pthread_mutex_lock(&recall->lock);
    result = outcome(recall, ticket, err);
    pthread_mutex_unlock(&recall->lock);
    return result;
}

void recall_tidy(struct recall *recall)
{
    pthread_mutex_lock(&recall->lock);
    age(recall);
    pthread_mutex_unlock(&recall->lock);
}

/* Readings that are not compacted yet: the latest as frames, and the rest of the hour as sheaves.
 * Shared by the files of the store, and by nothing else. */
#pragma once

#include "model/raw_sample.h"
#include "store/internal.h"

/* A subject that is kept. A job is known by its owner, and the others by their ids. */
struct subject_key {
    int64_t domain;
    int64_t id;
    struct owner owner;
};

/* What is wanted of one node within a span. */
struct gathering {
    struct store *store;
    const struct store_node *node;
    struct span span;
    struct readings *readings;
    struct uses *uses; /* may be NULL */
    bool takes_all;    /* a series that readings lacks is added, over span and at 10 s */
    bool is_summing;   /* with that: it is at one hour instead, and jobs are left out */
};

/* Merges in a frame or a sheaf, unless it lies outside the span. */
void gathering_take(const struct gathering *gathering, const struct waiting_frame *waiting);

/* The subject's position among the readings; -1 if it is not wanted. */
int64_t gathering_find(const struct gathering *gathering, const struct subject_key *key);

static inline void gathering_add(const struct gathering *gathering, int64_t position,
                                 const struct raw_sample *raw, struct span read)
{
    struct subject *subject = &gathering->readings->items[position];
    struct series *series = &subject->of[raw->metric];
    struct point point;

    if ((!series->points && !gathering->takes_all) ||
        !raw_sample_point(raw, subject->domain, &point))
        return;
    if (!series->points)
        *series = readings_new_series(gathering->readings, gathering->span,
                                      gathering->is_summing ? HOUR_MS : WINDOW_MS);
    series_add(series, &point, read, gathering->span);
}

/* Puts it in store->scratch, and its samples in store->scratch_records. NULL if it is damaged. */
const struct frame *frames_outline(struct store *store, const struct waiting_frame *waiting);

/* False for one device of the host's: only the node's totals are kept. */
bool frames_identify(const struct store *store, const struct store_node *node,
                     const struct frame *frame, int subject, struct subject_key *key);
void frames_gather(const struct gathering *gathering, const struct waiting_frame *waiting);
void frames_gather_uses(const struct store *store, const struct store_node *node,
                        const struct frame *frame, struct uses *uses);

/* Of a frame or a sheaf. The caller takes it off its node's list. */
void frames_delete(struct store *store, const struct waiting_frame *waiting);

/* It lengthens a use that it continues. */
void uses_add(struct uses *uses, const struct use *seen);

void sheaves_gather(const struct gathering *gathering, const struct waiting_frame *waiting);
void sheaves_read(const struct gathering *gathering, struct wire sheaf);
bool sheaves_is_sound(struct wire sheaf);

/* For a frame that is about to join the node's list. */
void sums_add_frame(struct store *store, struct store_node *node, const struct frame *frame,
                    const char *bytes, size_t size);

/* For readings of that span which leave the list. */
void sums_forget(struct store_node *node, struct span span);

/* Adds them up if they are not known, and tells whether it did. */
bool sums_restore(struct store *store, struct store_node *node);

/* Merges them in if they can stand for their hour's frames. Returns that hour, or else an empty
 * span at the gathering's end. */
struct span sums_gather(const struct gathering *gathering, enum period period);

/* The outbox: letters that wait to be delivered, and the record of those that have gone. */
#pragma once

#include "model/delivery.h"
#include "store/store.h"

/* Returns the delivery's id. It is sent once the unit of work is committed. */
int64_t store_post_letter(struct store *store, const struct letter *letter, int64_t now_ms);

/* Rises with each letter that is posted. It needs no unit of work. */
int64_t store_letters_posted(const struct store *store);

/* Visits the first waiting delivery of each lane, if it is due, the longest due first. A time
 * beyond horizon_ms was set before the clock stepped back, and is due too. Returns when the next of
 * the others is, or CLOCK_MAX_MS. visit must not use the store. */
int64_t store_visit_due_deliveries(struct store *store, int64_t now_ms, int64_t horizon_ms,
                                   void (*visit)(void *context, int64_t id, int64_t lane,
                                                 const char *channel),
                                   void *context);

/* False unless it is waiting. Start delivery zeroed, and free it either way. */
bool store_load_delivery(struct store *store, int64_t id, struct delivery *delivery);

struct delivery_result {
    enum delivery_status status;
    int64_t due_ms; /* if it still waits */
    const char *recipients, *error;
};

/* Counts an attempt. A delivery that is over loses its message and its channel's secrets. */
void store_note_attempt(struct store *store, const struct delivery *delivery,
                        const struct delivery_result *result, int64_t now_ms);

/* Makes every lane due at once. */
void store_hasten_deliveries(struct store *store);

/* Fails some deliveries if too many wait: the oldest of the largest lane. Returns how many. */
int64_t store_trim_outbox(struct store *store, int64_t now_ms);

struct deliveries {
    VEC_MEMBERS(struct delivery);
};

/* Appends a delivery with only a lane, a channel and echoes, for each Alertmanager that has been
 * told of alerts that still fire, and for which nothing waits. */
void store_list_reminders(struct store *store, struct deliveries *reminders);

struct delivery_filter {
    int64_t id;        /* 0 for any */
    int64_t before_id; /* 0 for any */
    int status;        /* -1 for any */
    const char *rule;  /* "" for any */
    const char *user;  /* only mail to this user; NULL for everything */
    int64_t limit;
};

/* Appends items as the API has them, the newest first. */
void store_list_deliveries(struct store *store, const struct delivery_filter *filter,
                           json_t *items);

/* Sets waiting, retrying, failed, channel and error, as the API's status has them. */
void store_sum_up_deliveries(struct store *store, int64_t now_ms, json_t *sum);

/* One that is no longer kept counts as failed. */
enum delivery_status store_delivery_status(struct store *store, int64_t id);

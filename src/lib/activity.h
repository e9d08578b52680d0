/* The profiling counters: from DCGM where its engine can watch the card, or else from GPM. Nothing
 * is profiled before it is wanted, and a card stays with the source that it first had. */
#pragma once

#include "lib/cards.h"
#include "lib/terms.h"

struct activity;

/* Borrows both. NULL if memory runs out. */
struct activity *activity_create(struct cards *cards, struct terms *terms);

/* Accepts NULL. Call it before the cards are stopped. */
void activity_destroy(struct activity *activity);

/* From the next update on. signal is one that signal_is_activity. */
void activity_want(struct activity *activity, struct card_span span, enum signal_id signal);

/* Has the next update watch on the terms as they then are. */
void activity_renew(struct activity *activity);

/* Reads what is wanted. If patient, and after a change, it waits for values that are on their way:
 * for one update period, of 30 s at most, and a second more. */
void activity_update(struct activity *activity, bool patient);

/* As of the last update. Returns 0, or a sweat_error with failure filled. */
int activity_get(const struct activity *activity, int index, enum signal_id signal, double *value,
                 struct failure *failure);

/* All that leaves the store for other servers, or comes back: remote write, and VictoriaMetrics.
 * The main thread calls these. docs/scaling.md gives the picture. */
#pragma once

#include "base/json.h"
#include "model/settings.h"
#include "ship/turn.h"
#include "store/recall.h"

int shipper_check_settings(const struct settings *settings, struct error *err);

/* Call it within a unit of work. It borrows the settings. Fails if the store has series in
 * VictoriaMetrics and the settings do not say where that is. */
struct shipper *shipper_create(const struct settings *settings, struct store *store,
                               struct error *err);

/* Accepts NULL. Call it once the store has no readers, and close the store next. */
void shipper_destroy(struct shipper *shipper);

/* It wants a turn when its flag is up or its time, by the steady clock, has come. */
bool shipper_wants_turn(const struct shipper *shipper);
int shipper_flag(const struct shipper *shipper);
int64_t shipper_due_ms(const struct shipper *shipper);
void shipper_work(struct shipper *shipper, const struct turn *turn);

/* In the place of that: it is to ask again in a while. */
void shipper_rest(struct shipper *shipper);

/* Call it after each turn, once its unit of work has ended. */
void shipper_follow_up(struct shipper *shipper, bool is_committed);

/* NULL if no series can be elsewhere. */
struct recall *shipper_recall(const struct shipper *shipper);

/* Adds "storage" and "remote_write". Causes may quote other servers, so they are for admins. */
void shipper_put_status(const struct shipper *shipper, bool with_causes, json_t *status);

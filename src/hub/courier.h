/* Takes deliveries from the outbox to their channels. Each attempt has a thread of its own, which
 * never touches the store, so a receiver that hangs holds up only its own lane. */
#pragma once

#include "hub/hub.h"

struct courier *courier_create(void);

/* Interrupts what is on its way, which is tried again after the next start. Call it while the store
 * is open, outside a unit of work. */
void courier_destroy(struct hub *hub);

/* Raised when an attempt is over. */
int courier_flag(const struct courier *courier);

/* By the steady clock. */
int64_t courier_due_ms(const struct hub *hub);

/* Call it outside a unit of work. */
void courier_work(struct hub *hub);

/* How deliveries fare, as the API's status has it. Call it within a unit. The caller owns it. */
json_t *courier_status(struct hub *hub, int64_t now_ms);

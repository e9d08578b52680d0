/* Letters that wait to be delivered. */
#pragma once

#include "model/letter.h"
#include "store/store.h"

/* Returns the delivery's id. It is sent once the unit of work is committed. */
int64_t store_post_letter(struct store *store, const struct letter *letter, int64_t now_ms);

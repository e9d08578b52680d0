/* Users' groups. The directory behind them may be slow or dead, so other threads ask it. */
#pragma once

#include <stdbool.h>

struct memberships;

struct memberships *memberships_create(void);

/* It does not wait for a look-up that is stuck. */
void memberships_destroy(struct memberships *memberships);

/* Sets *groups as user_groups() would, borrowed until the next call; they may be some minutes old.
 * Returns false if the directory has not answered for this user yet. */
bool memberships_get(struct memberships *memberships, const char *user, const char **groups);

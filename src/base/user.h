/* The system's user database. A look-up may go over the network. */
#pragma once

#include <stdint.h>

/* The user's name, or the uid in digits if it has none. The caller frees it. */
char *user_name(int64_t uid);

/* Takes a name or a uid in digits. -1 if there is no such user. */
int64_t user_id(const char *name);

/* The names of the user's groups, joined by commas, for the caller to free. NULL for root, whom no
 * group keeps out, and if there is no such user. */
char *user_groups(const char *name);

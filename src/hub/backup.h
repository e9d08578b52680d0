/* `sweat-hub backup`, `restore` and `check`. A backup is a data folder like any other. */
#pragma once

#include "base/buf.h"

/* Copies the store and the keys into a folder that has no store. A hub may be running on the first.
 * The store gets its name last, once it has passed its check. */
int backup_copy(const char *from_dir, const char *to_dir, struct error *err);

int backup_check(const char *dir, struct error *err);

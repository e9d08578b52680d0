/* Work on a store's file from outside the hub, which may be running. */
#pragma once

#include "base/buf.h"

/* Copies the store as it is at one moment, to a file that is not there yet. */
int store_copy(const char *from, const char *to, struct error *err);

/* Reads all of it: SQLite's structure, and every frame, chunk and run. It changes nothing. */
int store_check(const char *path, struct error *err);

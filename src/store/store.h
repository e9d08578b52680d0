/* The hub's embedded store, in SQLite. docs/formats.md describes it. One thread uses it.
 *
 * Failure is sticky. Once a statement fails, later calls do nothing and find nothing, and the
 * store_end that closes the unit of work rolls it back and reports the first cause. So a result
 * counts only once store_end has succeeded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

#define STORE_VERSION 5

struct store;

/* Opens the store in an existing folder, or makes it. */
struct store *store_open(const char *dir, struct error *err);

/* A connection for another thread, which reads the store as it is now, whatever is written later.
 * Call it between units of work. The reader's one unit has begun. It has the nodes' placements, but
 * not their readings. */
struct store *store_open_reader(struct store *store, struct error *err);

/* Lets a reader that was opened just now read the readings too. */
void store_lend_readings(struct store *reader, const struct store *store);

/* Makes a reader's unit fail soon. Any thread may call it. */
void store_interrupt(struct store *reader);

/* Accepts NULL. */
void store_close(struct store *store);

/* Every other call goes between these two. What was written is durable when store_end succeeds. */
void store_begin(struct store *store);
int store_end(struct store *store, struct error *err);
bool store_failed(const struct store *store);

/* Of the file and its log; NAN if that cannot be told. It needs no unit of work. */
double store_size_bytes(const struct store *store);

/* Small named values. One that was never set reads as 0 or empty. */
int64_t store_get_number(struct store *store, const char *key);
void store_set_number(struct store *store, const char *key, int64_t value);
void store_get_bytes(struct store *store, const char *key, struct buf *value);
void store_set_bytes(struct store *store, const char *key, const struct buf *value);

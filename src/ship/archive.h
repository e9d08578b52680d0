/* VictoriaMetrics: where to write, and reading series back. One thread uses an archive at a time.
 */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "ship/facets.h"

struct archive {
    struct link *insert, *select;
    struct label store;
};

bool archive_is_set(const struct archive_settings *settings);
int archive_check_settings(const struct archive_settings *settings, struct error *err);

/* These borrow the settings. */
struct link *archive_open_insert(const struct archive_settings *settings, int stop_flag);
void archive_open(struct archive *archive, const struct archive_settings *settings,
                  struct label store, int stop_flag);
void archive_close(struct archive *archive);

/* Calls visit for each run of samples within span of the series that match. A selector is given
 * without its braces. visit gets an object with "metric", and as many "values" as "timestamps". */
int archive_export(struct archive *archive, const struct strings *selectors, struct span span,
                   void (*visit)(void *context, const json_t *line), void *context,
                   struct error *err);

/* The chunks that a read found. A zeroed one is empty. */
struct haul {
    struct map facets;
};

/* Reads every layer of some receipts' chunks, which are all of one period, with one request. That
 * takes in each of their metrics for each of their subjects, from the first block to the last. */
int archive_read(struct archive *archive, const struct receipt *receipts, size_t count,
                 struct haul *haul, struct error *err);

/* NULL if nothing of it was found. */
const struct facets *haul_get(const struct haul *haul, const struct chunk_key *key, int layer);

/* Whether what was found is the chunk that the receipt was made for. If so, chunk has it. */
bool haul_has(const struct haul *haul, const struct receipt *receipt, struct chunk *chunk);
void haul_free(struct haul *haul);

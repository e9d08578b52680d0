/* The thread that gets moved chunks back for the reads that want them. */
#pragma once

#include "ship/archive.h"
#include "ship/task.h"

/* Borrows the settings and the recall. */
struct fetcher *fetcher_start(const struct archive_settings *settings, struct label store,
                              struct recall *recall, int stop_flag);

/* Accepts NULL. The flag must be up. */
void fetcher_finish(struct fetcher *fetcher);

struct fetching {
    struct fault fault;
    int64_t missing;   /* how often a chunk was not as it had been left */
    int64_t missed_ms; /* when that last happened */
    struct error missing_one;
};

struct fetching fetcher_state(struct fetcher *fetcher);

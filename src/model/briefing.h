/* The latest that the scheduler has said beside its queue: settings, reservations, shares,
 * priorities and quotas. Each has a command of its own, which may fail while the others work. */
#pragma once

#include "model/snapshot.h"

#define BRIEFING_PARTS                                                                             \
    (SNAPSHOT_PARAMETERS | SNAPSHOT_RESERVATIONS | SNAPSHOT_SHARES | SNAPSHOT_BIDS |               \
     SNAPSHOT_FACTORS | SNAPSHOT_QUOTAS)

struct freshness {
    int64_t time_ms;      /* of the list; 0 if it has never been heard */
    struct error problem; /* why the last try failed; empty if it did not */
};

/* A zeroed one knows nothing. */
struct briefing {
    struct snapshot lists; /* parts names those that have been heard */
    struct freshness of[SNAPSHOT_PART_COUNT];
};

/* Copies those lists of BRIEFING_PARTS that the snapshot has. */
void briefing_take(struct briefing *briefing, const struct snapshot *snapshot);

/* Takes a later briefing's lists and problems. Where that one failed, the old list stays. */
void briefing_update(struct briefing *briefing, const struct briefing *later);
void briefing_free(struct briefing *briefing);

static inline const struct freshness *briefing_freshness(const struct briefing *briefing,
                                                         enum snapshot_part part)
{
    return &briefing->of[snapshot_part_index(part)];
}

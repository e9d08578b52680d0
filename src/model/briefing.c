#include "model/briefing.h"

void briefing_take(struct briefing *briefing, const struct snapshot *snapshot)
{
    const int64_t parts = snapshot->parts & BRIEFING_PARTS;

    snapshot_copy_parts(&briefing->lists, snapshot, parts);
    for (int i = 0; i < SNAPSHOT_PART_COUNT; i++) {
        if (parts & 1 << i)
            briefing->of[i] = (struct freshness){ .time_ms = snapshot->time_ms };
    }
}

void briefing_update(struct briefing *briefing, const struct briefing *later)
{
    snapshot_copy_parts(&briefing->lists, &later->lists, later->lists.parts);
    for (int i = 0; i < SNAPSHOT_PART_COUNT; i++) {
        if (later->of[i].time_ms)
            briefing->of[i] = later->of[i];
        else if (*later->of[i].problem.message)
            briefing->of[i].problem = later->of[i].problem;
    }
}

void briefing_free(struct briefing *briefing)
{
    snapshot_free(&briefing->lists);
    *briefing = (struct briefing){ 0 };
}

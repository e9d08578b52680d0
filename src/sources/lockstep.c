#include "sources/lockstep.h"

/* More than any percentage. */
#define READING_RANGE 128

/* -1 if that GPU has none for the tick. */
static int64_t reading_at(struct lockstep *lockstep, uint32_t index, int64_t tick_ms)
{
    for (int age = 0; age < 2; age++) {
        const int64_t post = lockstep->posts[index][age];

        if (post / READING_RANGE == tick_ms)
            return post % READING_RANGE;
    }
    return -1;
}

void lockstep_post(struct lockstep *lockstep, struct nvml_reader *reader, struct tick tick)
{
    const int64_t last = lockstep->posts[reader->index][0];
    int64_t others = -1;

    if (!metric_accepts(METRIC_GPU_UTIL, reader->util))
        return;
    lockstep->posts[reader->index][1] = last;
    lockstep->posts[reader->index][0] =
        (tick.frame_end_ms - tick.left_ms) * READING_RANGE + (int64_t)reader->util;
    for (uint32_t index = 0; last && index < NVML_MAX_GPUS; index++) {
        const int64_t reading = reading_at(lockstep, index, last / READING_RANGE);

        if (index != reader->index && reading >= 0)
            others = others < 0 ? reading : others + reading;
    }
    if (others >= 0)
        rhythm_compare(&reader->rhythm, &reader->points, (double)(last % READING_RANGE),
                       (double)others, (double)tick.length_ms);
}

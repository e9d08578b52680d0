/* When frames end. Every end is worked out from the origin, so that delays do not add up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Frames end at whole intervals from the origin, in Unix time. */
struct beat {
    int64_t origin_ms;
    int64_t interval_ms;
};

/* The latest end that is not after the time. */
int64_t beat_last_ms(struct beat beat, int64_t time_ms);

/* How long after a frame's end its readings are still waited for. */
int64_t beat_grace_ms(struct beat beat);

/* A frame is made of equal ticks, of a second at most. */
struct tick {
    int64_t frame_end_ms;
    int64_t length_ms;
    int64_t left_ms; /* from its start to the frame's end */
};

/* Sleeps until the middle of a tick, so that what is read in a frame's last tick is there before
 * the frame ends. */
struct tick beat_await_tick(struct beat beat);

/* Whether no other tick of that frame is still to come. */
bool beat_frame_is_over(struct tick tick);

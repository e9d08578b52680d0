#include "sources/beat.h"

#include "base/clock.h"
#include "base/number.h"

int64_t beat_last_ms(struct beat beat, int64_t time_ms)
{
    const int64_t past_ms = (time_ms - beat.origin_ms) % beat.interval_ms;

    return time_ms - (past_ms < 0 ? past_ms + beat.interval_ms : past_ms);
}

int64_t beat_grace_ms(struct beat beat)
{
    return min64(beat.interval_ms, SECOND_MS) * 2 / 5;
}

struct tick beat_await_tick(struct beat beat)
{
    const int64_t count = round_up(beat.interval_ms, SECOND_MS) / SECOND_MS;
    const int64_t length_ms = beat.interval_ms / count;
    const int64_t now_ms = clock_now_ms();
    const int64_t frame_ms = beat_last_ms(beat, now_ms + length_ms / 2);
    const int64_t number = (now_ms + length_ms / 2 - frame_ms) * count / beat.interval_ms;
    const int64_t start_ms = frame_ms + number * beat.interval_ms / count;
    const int64_t end_ms = frame_ms + beat.interval_ms;

    clock_sleep_ms(start_ms + length_ms / 2 + 2 - now_ms);
    return (struct tick){ end_ms, length_ms, end_ms - start_ms };
}

bool beat_frame_is_over(struct tick tick)
{
    return clock_now_ms() + tick.length_ms / 2 >= tick.frame_end_ms;
}

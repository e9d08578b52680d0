/* Clocks, and times and durations as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* No time or duration is greater, so sums of a few cannot overflow. It falls in the year 2169. */
#define CLOCK_MAX_MS (73000 * DAY_MS)

/* Unix time. It can step. */
int64_t clock_now_ms(void);

/* For deadlines: never steps. */
int64_t clock_steady_ms(void);
void clock_sleep_ms(int64_t duration_ms);

/* "90s", "1h30m", "2d", "1w", "1y"; a bare number is seconds. */
bool clock_parse_duration(const char *text, int64_t *duration_ms);

/* "now", a duration with a unit (that long ago), Unix seconds, "today", 14:30, or a date such as
 * 2026-03-01 with an optional 14:30[:00] after T or a space, in the local zone unless it ends in Z.
 */
bool clock_parse_time(const char *text, int64_t now_ms, int64_t *time_ms);

/* Short text returned by value, so that it can be used within one expression. */
struct label {
    char text[48];
};

/* The two largest units: "45s", "3h12m". */
struct label clock_duration_label(int64_t seconds);

/* A time, and how far east of UTC the clock is that it is written by. */
struct zoned_time {
    int64_t ms;
    int64_t offset_s;
};

/* 2026-03-01T14:30:00+08:00, or with Z. A fraction of a second is dropped. */
bool clock_parse_zoned(const char *text, struct zoned_time *time);
struct label clock_zoned_label(struct zoned_time time);

/* Local time, by strftime. */
struct label clock_time_label(int64_t seconds, const char *format);

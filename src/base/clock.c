#include "base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/text.h"

static const struct unit {
    char letter;
    int64_t ms;
} units[] = {
    { 's', SECOND_MS }, { 'm', MINUTE_MS },  { 'h', HOUR_MS },
    { 'd', DAY_MS },    { 'w', 7 * DAY_MS }, { 'y', 365 * DAY_MS },
};

static int64_t read_ms(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

int64_t clock_now_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}

int64_t clock_steady_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

void clock_sleep_ms(int64_t duration_ms)
{
    struct timespec left = { duration_ms / 1000, duration_ms % 1000 * 1000000 };

    while (duration_ms > 0 && nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

static int64_t unit_ms(char letter)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (units[i].letter == letter)
            return units[i].ms;
    }
    return 0;
}

bool clock_parse_duration(const char *text, int64_t *duration_ms)
{
    int64_t count;

    *duration_ms = 0;
    if (number_parse(text, 0, CLOCK_MAX_MS / SECOND_MS, &count)) {
        *duration_ms = count * SECOND_MS;
        return true;
    }
    do {
        const int64_t scale = number_scan(&text, &count) ? unit_ms(*text) : 0;

        if (!scale || count > (CLOCK_MAX_MS - *duration_ms) / scale)
            return false;
        *duration_ms += count * scale;
    } while (*++text);
    return true;
}

static bool parse_date(const char *text, int64_t *time_ms)
{
    static const char *const formats[] = { "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S",
                                           "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d" };

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct tm date = { .tm_isdst = -1 };
        const char *rest = strptime(text, formats[i], &date);
        const int day = date.tm_mday;

        if (!rest || (*rest && !text_equal(rest, "Z")))
            continue;
        *time_ms = (*rest ? timegm(&date) : mktime(&date)) * SECOND_MS;
        /* mktime would take 31 February for a day in March. */
        return date.tm_mday == day && *time_ms >= 0 && *time_ms <= CLOCK_MAX_MS;
    }
    return false;
}

static bool parse_today(const char *time, int64_t now_ms, int64_t *time_ms)
{
    char *text = xasprintf("%s %s", clock_time_label(now_ms / SECOND_MS, "%F").text, time);
    const bool good = parse_date(text, time_ms);

    free(text);
    return good;
}

bool clock_parse_time(const char *text, int64_t now_ms, int64_t *time_ms)
{
    int64_t value;

    if (text_equal(text, "now"))
        *time_ms = now_ms;
    else if (number_parse(text, 0, CLOCK_MAX_MS / SECOND_MS, &value))
        *time_ms = value * SECOND_MS;
    else if (clock_parse_duration(text, &value))
        *time_ms = max64(now_ms - value, 0);
    else
        return parse_date(text, time_ms) ||
               parse_today(text_equal(text, "today") ? "00:00" : text, now_ms, time_ms);
    return true;
}

struct label clock_duration_label(int64_t seconds)
{
    const int64_t ms = min64(max64(seconds, 0), CLOCK_MAX_MS / SECOND_MS) * SECOND_MS;
    const struct unit *unit = units;
    struct label label;
    int length;

    while (unit->letter != 'd' && ms >= unit[1].ms)
        unit++;
    length = snprintf(label.text, sizeof(label.text), "%" PRId64 "%c", ms / unit->ms, unit->letter);
    if (unit > units && ms % unit->ms >= unit[-1].ms)
        snprintf(label.text + length, sizeof(label.text) - length, "%02" PRId64 "%c",
                 ms % unit->ms / unit[-1].ms, unit[-1].letter);
    return label;
}

bool clock_parse_zoned(const char *text, struct zoned_time *time)
{
    struct tm date = { 0 };
    const char *rest = strptime(text, "%Y-%m-%d", &date);
    const int day = date.tm_mday;

    rest = rest && (*rest == 'T' || *rest == ' ') ? strptime(rest + 1, "%H:%M:%S", &date) : NULL;
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    rest = rest ? strptime(rest, "%z", &date) : NULL;
    if (!rest || *rest || labs(date.tm_gmtoff) >= DAY_MS / SECOND_MS)
        return false;
    /* timegm clears the offset. */
    time->offset_s = date.tm_gmtoff;
    time->ms = (timegm(&date) - time->offset_s) * SECOND_MS;
    return date.tm_mday == day && time->ms >= 0 && time->ms <= CLOCK_MAX_MS;
}

struct label clock_zoned_label(struct zoned_time time)
{
    const int minutes = abs((int)time.offset_s) / 60;
    struct label label;
    struct tm date;
    size_t length;

    gmtime_r(&(time_t){ time.ms / SECOND_MS + time.offset_s }, &date);
    length = strftime(label.text, sizeof(label.text), "%FT%T", &date);
    snprintf(label.text + length, sizeof(label.text) - length, "%c%02d:%02d",
             time.offset_s < 0 ? '-' : '+', minutes / 60, minutes % 60);
    return label;
}

struct label clock_time_label(int64_t seconds, const char *format)
{
    const time_t time = seconds;
    struct label label = { "?" };
    struct tm local;

    tzset();
    if (localtime_r(&time, &local))
        strftime(label.text, sizeof(label.text), format, &local);
    return label;
}

#include "logs/stamp.h"

#include <math.h>
#include <strings.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "logs/cell.h"

/* No log of GPUs is older than 2001, so a smaller number is not a Unix time. */
#define EPOCH_MIN_S 1e9

struct parts {
    int year, month, day, hour, minute, second, ms;
    bool has_zone;
    int zone_minutes;
};

static bool digits(const char **at, int fewest, int most, int *value)
{
    int count = 0;

    for (*value = 0; count < most && is_digit(**at); count++)
        *value = *value * 10 + *(*at)++ - '0';
    return count >= fewest;
}

static bool skip(const char **at, char c)
{
    const bool found = **at == c;

    *at += found;
    return found;
}

static void skip_spaces(const char **at)
{
    while (**at == ' ' || **at == ',')
        (*at)++;
}

/* The position, from 1, of the word's first three letters in a run of such; or 0. */
static int scan_name(const char **at, const char *names)
{
    for (int i = 0; *names; i++, names += 3) {
        if (strncasecmp(*at, names, 3) != 0)
            continue;
        while (is_letter(**at))
            (*at)++;
        return i + 1;
    }
    return 0;
}

static bool scan_month(const char **at, int *month)
{
    *month = scan_name(at, "janfebmaraprmayjunjulaugsepoctnovdec");
    return *month;
}

static void scan_zone(const char **cursor, bool takes_names, struct parts *parts)
{
    const char *at = *cursor;
    int hours, minutes = 0, sign;

    skip(&at, ' ');
    if (!is_letter(*at) && *at != '+' && *at != '-')
        return;
    if (skip(&at, 'Z') || text_skip(&at, "UTC") || text_skip(&at, "GMT")) {
        parts->has_zone = true;
        *cursor = at;
    } else if (takes_names) {
        /* Other names are not unique, so they are taken for the reader's zone. */
        const size_t length = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");

        if (length >= 3 && length <= 5 && at[length - 1] == 'T')
            *cursor = at + length;
    }
    sign = skip(&at, '+') ? 1 : -skip(&at, '-');
    if (!sign || !digits(&at, 2, 2, &hours) || hours > 14)
        return;
    skip(&at, ':');
    digits(&at, 2, 2, &minutes);
    parts->has_zone = true;
    parts->zone_minutes = sign * (hours * 60 + minutes);
    *cursor = at;
}

static bool scan_time(const char **at, bool is_dated, struct parts *parts)
{
    const char *word;
    char mark;

    if (!digits(at, 1, 2, &parts->hour))
        return false;
    /* Names of files have 14-30-00 or 143000. */
    mark = **at;
    if (mark != ':' && (!is_dated || (mark != '-' && !is_digit(mark))))
        return false;
    *at += !is_digit(mark);
    if (!digits(at, 2, 2, &parts->minute))
        return false;
    if (is_digit(mark) || skip(at, mark)) {
        if (!digits(at, 2, 2, &parts->second))
            return false;
        if ((**at == '.' || **at == ',' || **at == ':') && is_digit((*at)[1])) {
            (*at)++;
            for (int worth = 100; is_digit(**at); worth /= 10)
                parts->ms += worth * (*(*at)++ - '0');
        }
    }
    word = *at + (**at == ' ');
    if (((*word | ' ') == 'a' || (*word | ' ') == 'p') && (word[1] | ' ') == 'm') {
        parts->hour = parts->hour % 12 + ((*word | ' ') == 'p' ? 12 : 0);
        *at = word + 2;
    }
    scan_zone(at, is_dated, parts);
    return parts->minute < 60 && parts->second <= 60 && (parts->hour < 24 || !is_dated);
}

/* The date was read month first. A day that changes while the month stays shows the order too. */
static void settle_order(struct stamps *stamps, char mark, struct parts *parts)
{
    const int first = parts->month, second = parts->day;

    if (first > 12 || mark == '.')
        stamps->order = ORDER_DAY_FIRST;
    else if (second > 12)
        stamps->order = ORDER_MONTH_FIRST;
    else if (!stamps->order && stamps->first &&
             (first == stamps->first) != (second == stamps->second))
        stamps->order = first == stamps->first ? ORDER_MONTH_FIRST : ORDER_DAY_FIRST;
    stamps->order_was_assumed |= !stamps->order && first != second;
    stamps->first = first;
    stamps->second = second;
    if (stamps->order == ORDER_DAY_FIRST) {
        parts->month = second;
        parts->day = first;
    }
}

/* 2026/03/01, 20260301, 01.03.2026 or 3/1/26, and a time. */
static bool scan_numeric(struct stamps *stamps, const char **at, struct parts *parts)
{
    const char *start = *at;
    bool year_is_first;
    char mark;

    if (!digits(at, 1, 4, &parts->year))
        return false;
    year_is_first = *at - start == 4;
    mark = **at;
    if (year_is_first && is_digit(mark)) {
        if (!digits(at, 2, 2, &parts->month) || !digits(at, 2, 2, &parts->day))
            return false;
    } else if (mark != '/' && mark != '-' && mark != '.') {
        return false;
    } else if (year_is_first) {
        if (!skip(at, mark) || !digits(at, 1, 2, &parts->month) || !skip(at, mark) ||
            !digits(at, 1, 2, &parts->day))
            return false;
    } else {
        parts->month = parts->year;
        if (!skip(at, mark) || !digits(at, 1, 2, &parts->day) || !skip(at, mark) ||
            !digits(at, 2, 4, &parts->year) || parts->month > 31)
            return false;
        parts->year += parts->year < 100 ? 2000 : 0;
    }
    if (!skip(at, 'T') && !skip(at, '_') && !skip(at, '-'))
        skip_spaces(at);
    if (!scan_time(at, true, parts))
        return false;
    /* Among dates such as 2026/03/01, 26/03/01 has lost its start. */
    if (!year_is_first && stamps->year_first_lead > 1)
        return false;
    stamps->year_first_lead += year_is_first ? 1 : -1;
    if (!year_is_first)
        settle_order(stamps, mark, parts);
    return true;
}

/* As `date` and mail write it: "Sun Mar  1 14:30:00 UTC 2026", "Sun, 01 Mar 2026 02:30:00 PM".
 * There may be no year. */
static bool scan_worded(const char **at, struct parts *parts)
{
    const char *rest;
    int year;

    scan_name(at, "montuewedthufrisatsun");
    skip_spaces(at);
    if (scan_month(at, &parts->month)) {
        skip_spaces(at);
        if (!digits(at, 1, 2, &parts->day))
            return false;
    } else if (!digits(at, 1, 2, &parts->day) || !(skip(at, ' ') || skip(at, '-')) ||
               !scan_month(at, &parts->month)) {
        return false;
    }
    skip(at, '-');
    skip_spaces(at);
    rest = *at;
    if (digits(&rest, 4, 4, &year)) {
        parts->year = year;
        skip_spaces(&rest);
        *at = rest;
    }
    if (!scan_time(at, true, parts))
        return false;
    rest = *at;
    if (!parts->year && skip(&rest, ' ') && digits(&rest, 4, 4, &year)) {
        parts->year = year;
        *at = rest;
    }
    return true;
}

/* Asking the C library is slow, so it is asked once for each hour of the log. */
static void find_hour(struct stamps *stamps, const struct parts *parts)
{
    const struct tm wanted = { .tm_year = parts->year - 1900,
                               .tm_mon = parts->month - 1,
                               .tm_mday = parts->day,
                               .tm_hour = parts->hour,
                               .tm_isdst = -1 };
    struct tm tm = wanted;
    const time_t start = parts->has_zone ? timegm(&tm) : mktime(&tm);

    for (int i = 0; i < 2; i++) {
        const time_t other = start + (i ? 3600 : -3600);
        const bool is_repeated =
            !parts->has_zone && localtime_r(&other, &tm) && tm.tm_hour == wanted.tm_hour;

        stamps->hour_ms[i] = (is_repeated ? other : start) * SECOND_MS;
    }
}

static enum stamp_kind date_ms(struct stamps *stamps, const struct parts *parts, int64_t *time_ms)
{
    const int64_t hour =
        (((parts->year * INT64_C(13) + parts->month) * 32 + parts->day) * 24 + parts->hour) * 2 +
        parts->has_zone;
    const int64_t rest_ms =
        (parts->minute - parts->zone_minutes) * MINUTE_MS + parts->second * SECOND_MS + parts->ms;

    if (parts->year < 1971 || parts->year > 2150 || parts->month < 1 || parts->month > 12 ||
        parts->day < 1 || parts->day > 31)
        return STAMP_NONE;
    if (hour != stamps->hour)
        find_hour(stamps, parts);
    stamps->hour = hour;
    *time_ms = stamps->hour_ms[0] + rest_ms;
    if (*time_ms < stamps->last_ms - MINUTE_MS)
        *time_ms = stamps->hour_ms[1] + rest_ms;
    stamps->last_ms = *time_ms;
    return STAMP_DATE;
}

static enum stamp_kind of_day_ms(struct stamps *stamps, const struct parts *parts, int64_t *time_ms)
{
    *time_ms = stamps->days * DAY_MS + parts->hour * HOUR_MS + parts->minute * MINUTE_MS +
               parts->second * SECOND_MS + parts->ms;
    if (*time_ms < stamps->last_ms - DAY_MS / 2 && stamps->last_ms < (stamps->days + 1) * DAY_MS) {
        stamps->days++;
        *time_ms += DAY_MS;
    }
    stamps->last_ms = *time_ms;
    return STAMP_OF_DAY;
}

static enum stamp_kind scan(struct stamps *stamps, const char **cursor, bool is_all,
                            int64_t *time_ms)
{
    for (int form = 0; form < 3; form++) {
        const char *at = *cursor;
        const bool is_bracketed = skip(&at, '[');
        struct parts parts = { 0 };

        if (!(form == 0   ? scan_numeric(stamps, &at, &parts)
              : form == 1 ? scan_time(&at, false, &parts)
                          : scan_worded(&at, &parts)) ||
            (is_bracketed && !skip(&at, ']')) || (is_all && at[strspn(at, " \t")]))
            continue;
        *cursor = at;
        return form && !parts.year ? of_day_ms(stamps, &parts, time_ms)
                                   : date_ms(stamps, &parts, time_ms);
    }
    return STAMP_NONE;
}

enum stamp_kind stamp_scan(struct stamps *stamps, const char **cursor, int64_t *time_ms)
{
    return scan(stamps, cursor, false, time_ms);
}

enum stamp_kind stamp_parse(struct stamps *stamps, const char *text, double unit_ms,
                            int64_t *time_ms)
{
    const char *at = text;
    const enum stamp_kind kind = scan(stamps, &at, true, time_ms);
    struct quantity number;
    double ms;

    if (kind || !cell_quantity(text, 0, &number) || number.value < 0 ||
        (number.unit && !text_equal(number.unit->base, "ms")))
        return kind;
    unit_ms = number.unit ? number.unit->scale : unit_ms;
    ms = number.value * unit_ms;
    if (ms < EPOCH_MIN_S * SECOND_MS) {
        *time_ms = llround(ms);
        return STAMP_ELAPSED;
    }
    for (int i = 0; i < 3 && ms >= EPOCH_MIN_S * SECOND_MS * 1000; i++)
        ms /= 1000;
    if (ms >= (double)CLOCK_MAX_MS)
        return STAMP_NONE;
    *time_ms = llround(ms);
    return STAMP_EPOCH;
}

void stamps_rewind(struct stamps *stamps)
{
    *stamps = (struct stamps){ .order = stamps->order, .year_first_lead = stamps->year_first_lead };
}

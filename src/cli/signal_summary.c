#include "cli/signal_summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/clock.h"

void signal_summary_add(struct signal_summary *summary, double value)
{
    const double distance = value - summary->mean;

    if (isnan(value))
        return;
    if (!summary->count++)
        summary->first = summary->min = summary->max = value;
    summary->last = value;
    summary->min = fmin(summary->min, value);
    summary->max = fmax(summary->max, value);
    /* Welford's way: a sum of squares would lose an energy counter's spread in its size. */
    summary->mean += distance / (double)summary->count;
    summary->squares += distance * (value - summary->mean);
}

static void print_number(FILE *out, const char *key, bool known, double value)
{
    char text[32];
    int digits;

    snprintf(text, sizeof(text), "%.15g", value);
    /* YAML 1.1 takes 1e-05 for text, and 1.0e-05 for a number. */
    digits = (int)strcspn(text, "e");
    if (known)
        fprintf(out, "%s: %.*s%s%s\n", key, digits, text,
                text[digits] && !strchr(text, '.') ? ".0" : "", text + digits);
    else
        fprintf(out, "%s: null\n", key);
}

static void print_spread(FILE *out, const char *key, const struct signal_summary *summary)
{
    const bool known = summary->count > 1;

    print_number(out, key, known,
                 known ? sqrt(summary->squares / (double)(summary->count - 1)) : 0);
}

void signal_summary_print_head(FILE *out, int64_t first_row_ms, const struct signal_summary *gaps)
{
    const int64_t first_row_s = first_row_ms / SECOND_MS;
    struct utsname host = { 0 };

    uname(&host);
    fprintf(out, "host: \"%s\"\n", host.nodename);
    fprintf(out, "sample-time-first: \"%s.%03d%s\"\n", clock_time_label(first_row_s, "%FT%T").text,
            (int)(first_row_ms % SECOND_MS), clock_time_label(first_row_s, "%z").text);
    print_number(out, "sample-time-total", true, gaps->mean * (double)gaps->count);
    fprintf(out, "sample-count: %" PRId64 "\n", gaps->count + 1);
    print_number(out, "sample-period-mean", gaps->count, gaps->mean);
    print_spread(out, "sample-period-std", gaps);
    fprintf(out, "metrics:\n");
}

void signal_summary_print(FILE *out, const char *name, const struct signal_summary *summary)
{
    fprintf(out, "  %s:\n    count: %" PRId64 "\n", name, summary->count);
    print_number(out, "    first", summary->count, summary->first);
    print_number(out, "    last", summary->count, summary->last);
    print_number(out, "    min", summary->count, summary->min);
    print_number(out, "    max", summary->count, summary->max);
    print_number(out, "    mean", summary->count, summary->mean);
    print_spread(out, "    std", summary);
}

/* A session's report, which is YAML with GEOPM's keys. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* Start it zeroed. */
struct signal_summary {
    int64_t count;
    double first, last, min, max, mean;
    double squares; /* of the distances from the mean */
};

/* NAN is left out. */
void signal_summary_add(struct signal_summary *summary, double value);

/* Prints all that comes before the signals. gaps has the seconds between each row and the next. */
void signal_summary_print_head(FILE *out, int64_t first_row_ms, const struct signal_summary *gaps);
void signal_summary_print(FILE *out, const char *name, const struct signal_summary *summary);

/* The parts of `sweat export`: two sources of observations, and the CSV that they go into. */
#pragma once

#include "cli/cli.h"
#include "model/series.h"

/* What the command line asks for. */
struct export_request {
    bool metrics[METRIC_END];
    const struct strings *paths; /* of recordings, borrowed; NULL for the hub */
    char *nodes, *gpus;          /* lists as they were typed; NULL for all */
    const char *job;             /* borrowed; NULL for none */
    const char *grouping;        /* likewise */
    struct span span;            /* -1 and CLOCK_MAX_MS stand for an end that was not given */
    int64_t period_ms;           /* 0 if it was not given */
};

/* What an observation is of; "" where a label does not apply. */
struct export_labels {
    const char *node, *gpu, *uuid, *job, *run;
};

struct export_row {
    int64_t time_ms, period_ms;
    enum metric metric;
    double value, min, max, covered_s;
};

struct export_csv;

/* path is NULL or "-" for stdout. A file is written under another name until it is whole. Nothing
 * is written before the first row. Only one may be open, since it handles the fatal signals. */
struct export_csv *export_csv_open(const char *path, struct error *err);

/* Sets the labels of the rows that follow. Copies them. */
void export_csv_label(struct export_csv *csv, const struct export_labels *labels);
int export_csv_add(struct export_csv *csv, const struct export_row *row, struct error *err);
int64_t export_csv_rows(const struct export_csv *csv);

/* Writes what is left, and gives a file its name. */
int export_csv_finish(struct export_csv *csv, struct error *err);

/* Unless it was finished, a file is removed, and a stream ends so that CSV readers refuse it.
 * Accepts NULL. */
void export_csv_close(struct export_csv *csv);

/* Returns the exit status, with err filled unless that is 0. */
int export_from_hub(const struct export_request *request, struct settings *settings,
                    struct export_csv *csv, struct error *err);

int export_from_recordings(const struct export_request *request, struct export_csv *csv,
                           struct error *err);

/* Jobs and reports for the terminal. */
#pragma once

#include "report/table.h"

extern const struct column print_job_columns[];
extern const struct column print_gpu_columns[];

/* Prints report_json's result on stdout. */
void print_report(const json_t *report);

/* Prints a line with its control characters spelled out. */
void print_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* "2 running, 8 pending", from an object of counts. */
void print_counts(struct buf *out, const json_t *counts);

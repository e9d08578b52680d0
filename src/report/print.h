/* Jobs and reports for the terminal. */
#pragma once

#include "report/table.h"

extern const struct column print_job_columns[];
extern const struct column print_gpu_columns[];

/* Prints report_json's result on stdout. */
void print_report(const json_t *report);

/* With all, every GPU or task has its row, and every finding is shown. */
void print_report_in_full(const json_t *report, bool all);
void print_report_table(const json_t *report, bool all);

/* Prints labelled text, broken between words to fit a terminal. Nothing if the text is empty. */
void print_detail(const char *label, const char *text);

/* Prints a line with its control characters spelled out. */
void print_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* "2 running, 8 pending", from an object of counts. */
void print_counts(struct buf *out, const json_t *counts);

/* A log with a row on each line: a CSV, or the output of nvidia-smi dmon or dcgmi dmon. */
#pragma once

#include "logs/row.h"
#include "logs/splitter.h"

struct sheet;

/* head is the log's first lines, of which there is at least one. columns is as in input_options.
 * Sets how many of those lines are rows. */
struct sheet *sheet_open(const struct strings *head, const char *columns, int *row_count,
                         struct error *err);

/* Accepts NULL. */
void sheet_close(struct sheet *sheet);

/* Takes each of the log's lines, from its first. */
void sheet_read(struct sheet *sheet, const struct line *line, struct rows *rows);

/* Settles whether the utilisation of the rows from first on is a fraction, and makes it a
 * percentage. Fails if it proves not to be what it seemed. */
int sheet_scale(struct sheet *sheet, struct rows *rows, size_t first, struct error *err);

const char *sheet_format(const struct sheet *sheet);
bool sheet_has_clock(const struct sheet *sheet);
void sheet_warn(const struct sheet *sheet, struct strings *warnings);

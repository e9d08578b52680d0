/* nvidia-smi's default table, printed again and again. */
#pragma once

#include "logs/row.h"
#include "logs/splitter.h"

struct table;

/* How many of a log's first lines have a GPU's readings in such a table. */
int table_count_rows(const struct strings *head);

struct table *table_open(const struct strings *head);

/* Accepts NULL. */
void table_close(struct table *table);

/* Takes each of the log's lines, from its first. */
void table_read(struct table *table, const struct line *line, struct rows *rows);

/* Whether the list of processes may still add to the last rows. */
bool table_is_open(const struct table *table);
bool table_has_clock(const struct table *table);

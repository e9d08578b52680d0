/* The answer of `sweat share`, for the terminal. */
#pragma once

#include "report/table.h"

/* With all, the accounts are one tree. */
void share_print(const json_t *answer, bool all);

/* The GPU-hours alone, of rows that are the answer's accounts and members. */
void share_print_hours(const json_t *answer, const json_t *rows);

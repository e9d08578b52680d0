/* The report on a job, as JSON. The terminal's text is made from this, so they cannot disagree. */
#pragma once

#include "model/settings.h"
#include "report/digest.h"

/* More than one view, or folded, makes one report of an array or heterogeneous job. The caller owns
 * the result. */
json_t *report_json(const struct run_view *views, size_t count, bool folded,
                    const struct rules *rules);

/* Appends a line to the report's "notes". */
void report_note(json_t *report, const char *format, ...) PRINTF_LIKE(2, 3);

/* The report on recordings and logs. */
#pragma once

#include "base/json.h"
#include "logs/input.h"
#include "model/settings.h"

/* Joins the files by their times, as the nodes of one job. What was assumed or skipped is in the
 * report's "warnings". The caller owns the result, which is NULL on failure. */
json_t *explain_files(const struct strings *paths, const struct input_options *options,
                      const struct rules *rules, struct error *err);

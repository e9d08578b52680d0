/* Two jobs' reports, side by side. */
#pragma once

#include "base/json.h"

/* {"runs": both reports, "elapsed_ratio", "gpu_seconds_ratio"}, with the second's figures over the
 * first's once both have completed. The caller owns it. */
json_t *compare_json(json_t *first, json_t *second);

/* Prints that on stdout. */
void compare_print(const json_t *comparison);

/* The tasks of an array that are not like the rest. */
#pragma once

#include "base/json.h"

/* Fills the "outliers" of a report that has its "parts". */
void outliers_put(json_t *report);

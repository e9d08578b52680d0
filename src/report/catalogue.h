/* The catalogue of metrics, for the API and the terminal. */
#pragma once

#include "base/json.h"

/* The caller owns the array. */
json_t *catalogue_json(void);

/* The catalogue of metrics, for the API and the terminal. */
#pragma once

#include "base/json.h"

/* The caller owns the array. */
json_t *catalogue_json(void);

/* One object for each name of QCE/TI_TRAINTASK, with how it follows from the catalogue. */
json_t *catalogue_traintask_json(void);

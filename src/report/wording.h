/* A report's figures in sentences. */
#pragma once

#include "model/settings.h"
#include "report/digest.h"

/* Adds "headline", "evidence", "advice" and notes to a report that has its "gpus". */
void wording_add(json_t *report, const struct digest *digest, const struct rules *rules);

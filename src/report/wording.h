/* A report's figures in sentences. */
#pragma once

#include "diagnose/dossier.h"
#include "report/digest.h"

/* Adds "headline", "evidence", "advice", explanations and notes to a report that has its "gpus" and
 * "findings". */
void wording_add(json_t *report, const struct digest *digest, const struct dossier *dossier,
                 const struct rules *rules);

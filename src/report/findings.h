/* Findings as JSON. */
#pragma once

#include "base/json.h"
#include "diagnose/finding.h"

/* The caller owns it. */
json_t *findings_item_json(const struct finding *finding);

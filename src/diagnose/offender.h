/* Nodes on which unrelated jobs keep failing, while they do not elsewhere. */
#pragma once

#include "diagnose/finding.h"

/* How far back the jobs should go that it is shown. */
#define OFFENDER_SPAN_MS DAY_MS

/* Takes jobs that have ended, in any order, and sorts them. */
void offender_findings(struct jobs *ended, struct findings *findings);

/* Findings that have closed, as far as the store can tell: those of jobs that have ended, GPUs that
 * were lost, and GPUs that were stranded. */
#pragma once

#include "diagnose/finding.h"
#include "hub/hub.h"
#include "hub/request.h"

#define PAST_FINDINGS_MOST_NODES 64

/* Appends those of the nodes that the caller may see, and some beside the span. findings must hold
 * the open ones, which are not added again. Returns false if there were too many jobs to look at.
 */
bool past_findings(struct hub *hub, const struct caller *caller, const struct node_filter *nodes,
                   struct span span, struct findings *findings);

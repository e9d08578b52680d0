/* Gathers what the rules about nodes need, and applies them. These append to findings. */
#pragma once

#include "diagnose/finding.h"
#include "hub/census.h"

/* GPUs that the driver has lost now. */
void inspect_lost(const struct census *census, const struct node_census *node,
                  struct findings *findings);

/* Processes on GPUs that no job holds. The node's frame is not valid afterwards. */
void inspect_strays(const struct census *census, const struct node_census *node,
                    struct findings *findings);

void inspect_xids(const struct census *census, const struct store_node *node,
                  struct findings *findings);

/* Of all nodes, since each is judged against the others. */
void inspect_failures(const struct census *census, struct findings *findings);

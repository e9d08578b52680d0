/* GPUs that Slurm expects on a node and its driver lacks. */
#pragma once

#include "hub/hub.h"

/* Whether the driver has listed all that it has, and that is less than Slurm expects. reported may
 * be NULL. */
bool missing_is_certain(const struct frame *frame, const struct node *scheduled,
                        const struct store_node *reported);

/* Adds an event to a node's fresh frame for as long as GPUs are missing. */
void missing_note(const struct hub *hub, struct frame *frame);

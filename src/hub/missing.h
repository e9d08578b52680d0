/* GPUs that Slurm expects on a node and its driver lacks. */
#pragma once

#include "hub/hub.h"

/* Whether the frame is sure to list every GPU that the node's driver has. */
bool missing_is_certain(const struct frame *frame);

/* Adds an event to a node's fresh frame for as long as GPUs are missing. */
void missing_note(const struct hub *hub, struct frame *frame);

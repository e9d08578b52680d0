/* Two agents under one name. Which of them is the node cannot be told, and a job must not be judged
 * by another machine's GPUs. So neither is heard: they keep their frames until one of them is gone.
 */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"

/* Refuses a push for that node if it has several agents. */
void twins_check(struct hub *hub, struct request *request, const char *node);

/* Accepts NULL. */
bool twins_are_at_large(const struct sender *sender);

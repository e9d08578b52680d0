/* The hub's one loop. */
#pragma once

#include "hub/server.h"

/* Serves until stop_flag is raised, and commits what is waiting before it returns. */
void loop_run(struct hub *hub, struct server *server, int stop_flag);

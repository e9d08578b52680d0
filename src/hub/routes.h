/* Every route, with who may use it. Nothing is served that is not in the table. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"

/* Finds the route and checks the caller and the parameters, before any of the body is read. Returns
 * how long the body may be. A request that fails here has its answer. */
size_t routes_admit(struct hub *hub, struct request *request);

/* Runs the handler. If that leaves no answer, it calls request->resume later. */
void routes_handle(struct hub *hub, struct request *request);

/* Call it once, on an answer that is about to be sent. */
void routes_finish(struct request *request);

/* The parts of the hub's /metrics. docs/prometheus.md lists the series, and a test holds it to
 * that. Call these within a unit of work. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"
#include "model/exposition.h"

/* States, findings and the queue. Their labels' values are fixed, however large the cluster. What
 * is unknown, or kept from the caller, is left out. */
void gauges_of_cluster(struct hub *hub, const struct request *request, struct exposition *out);

/* One series for each GPU of each job that the caller may see. */
void gauges_of_holders(struct hub *hub, const struct request *request, struct exposition *out);

/* The hub's own health. */
void gauges_of_hub(struct hub *hub, const struct request *request, struct exposition *out);

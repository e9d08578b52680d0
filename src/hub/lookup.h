/* From a job's id, as somebody typed it, to the runs that they mean and may see. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"

struct lookup {
    struct stored_runs runs;   /* one, unless folded; in the order of their tasks */
    bool folded;               /* a whole array or heterogeneous job was meant */
    struct stored_runs others; /* earlier or later runs that the id also fits */
};

/* On failure it refuses the request. Free lookup either way. */
bool lookup_job(struct hub *hub, struct request *request, const char *id, struct lookup *lookup);

/* The same, but it only says what is wrong. */
int lookup_find(struct hub *hub, const struct request *request, const char *id,
                struct lookup *lookup, struct error *err);
void lookup_free(struct lookup *lookup);

/* From the first start of its runs to their last end. Empty if none has started. */
struct span lookup_span(const struct hub *hub, const struct lookup *lookup);

/* Refuses the request if a name is no node's. */
bool lookup_nodes(const struct hub *hub, struct request *request, const struct strings *names);

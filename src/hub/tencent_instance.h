/* From the dimensions of one of Tencent's instances to the GPUs or nodes that they mean. */
#pragma once

#include "hub/lookup.h"
#include "hub/query.h"
#include "model/traintask.h"

struct instance {
    const char *id;             /* these three are borrowed from the request's parameters */
    const char *account, *user; /* NULL for any */
    char *job;                  /* id, cut into this and the next two */
    const char *node;           /* NULL for all of the job's */
    const char *card;           /* NULL for all of the node's */
    struct lookup lookup;       /* which the members borrow from */
};

/* Reads one of Instances, or refuses the request. Start it zeroed, and free it either way. */
bool instance_read(struct instance *instance, struct request *request, const json_t *item,
                   const struct traintask_metric *metric);
void instance_free(struct instance *instance);

/* Adds its members to a query that has its metric and span, and arranges them. Returns -1 and says
 * why if there are none, which is no failure of the request. */
int instance_find(struct instance *instance, struct hub *hub, const struct request *request,
                  enum traintask_level level, struct query *query, struct error *why);

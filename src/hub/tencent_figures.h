/* One of TI_TRAINTASK's quantities over time, for the members of a query. */
#pragma once

#include "hub/query.h"
#include "model/traintask.h"

/* The query is for the quantity's first input, and for runs. The result has its windows, and is in
 * the inputs' unit. */
struct series tencent_figures(const struct query *query, struct store *store,
                              const struct traintask_quantity *quantity);

/* About how many stored points that reads. */
int64_t tencent_figures_cost(const struct query *query, const struct traintask_quantity *quantity);

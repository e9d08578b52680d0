/* Tencent Cloud Monitor's API, for the namespace of training jobs. docs/tencent.md describes it.
 * Handlers refuse a request as any other does, with Tencent's codes, and tencent_wrap reshapes it.
 */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"

/* Whether a request for the root is one of this API, and not a browser's. */
bool tencent_is_asked(const struct request *request);

/* Turns any answer or refusal into what Tencent's clients read, which always has status 200. */
void tencent_wrap(struct request *request);

/* The actions. They get their parameters as in a JSON body, with no unknown key at the top. */
typedef void tencent_action(struct hub *hub, struct request *request, const json_t *parameters);

tencent_action tencent_get_monitor_data, tencent_describe_base_metrics;

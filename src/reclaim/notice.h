/* What is written about a job that is being reclaimed: its entries in the audit record, and the
 * messages to its owner. docs/openapi.yaml describes both. */
#pragma once

#include "base/json.h"
#include "model/docket.h"
#include "model/run.h"

/* Who, what and on what evidence. The caller owns it. */
json_t *notice_describe(const struct docket *docket, const struct job *job);

/* "warning", "second_warning" or "cancel": the step that follows a stage. */
const char *notice_action_after(enum docket_stage stage);

/* One job in a message. */
struct notice {
    struct docket *docket; /* after the step that it tells of */
    const struct run *run;
};

/* About jobs of one owner, in one state and stage. It lacks only its url. The caller owns it. */
json_t *notice_message(const struct notice *notices, size_t count, int64_t now_ms);

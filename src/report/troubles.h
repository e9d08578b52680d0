/* What is wrong with a node, in a few words each. It is read off the node's JSON, so it tells the
 * caller nothing that they may not see. */
#pragma once

#include "base/json.h"
#include "base/vec.h"

/* The worst last. */
enum trouble_level {
    TROUBLE_NONE,
    TROUBLE_WASTE,
    TROUBLE_WARNING,
    TROUBLE_FAULT,
};

/* Adds "troubles" to a node in full detail, the worst first. findings are its own, or NULL. */
void troubles_put(json_t *node, const json_t *findings);

enum trouble_level troubles_worst(const json_t *node);

/* Adds a few words on each thing that is wrong with a node's agent, other than its silence. */
void troubles_of_agent(const json_t *node, struct strings *troubles);

/* The rules that a hub starts with. */
#pragma once

#include "model/alert_rule.h"

/* Fills a zeroed rule; false after the last. The list only grows at its end, since a store notes
 * how far it has been given them. */
bool ready_made_rule(size_t position, struct alert_rule *rule);

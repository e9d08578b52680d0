/* Finds the columns of a log from its first lines, or says why there are none. */
#pragma once

#include "logs/layout.h"

/* Sets layout to the header that most of the lines fit, or else to the names in columns, which may
 * be NULL. Teaches stamps the order of the dates. Returns how many lines fit, or -1 with the cause
 * if none does. */
int sniff_layout(const struct strings *head, const char *columns, struct layout *layout,
                 struct stamps *stamps, struct error *err);

/* Whether the line could be a header with utilisation in it. It is quick, and may be wrong. */
bool sniff_mentions_util(const char *line);

/* What NVIDIA's drivers write to the kernel's log. */
#pragma once

#include "model/event.h"

/* Fills in the kind, text, bus and, for an Xid, the rest that the line tells. level is the line's
 * priority, from 0 for an emergency to 7. False if the line is no event. */
bool kernel_line_parse(const char *text, int level, struct event *event);

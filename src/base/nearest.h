/* Finds what somebody meant to type. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

/* Appends "; did you mean 'a' or 'b'?" for the known words that are nearest to typed, or nothing if
 * none is near. Leading dashes and case count for nothing. */
void nearest_suggest(struct buf *out, const char *typed, const struct strings *known);

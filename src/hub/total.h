/* A sum over the devices of some runs, which may come and go within one window.
 *
 * Two tasks that each take 10 GB, one after the other, never take 20. So a window is cut wherever a
 * member starts or ends, and each piece adds up only the devices that were held in it. */
#pragma once

#include "hub/query.h"

/* For these members, and the query's windows. */
struct total *total_create(const struct query *query, const struct member *members, size_t count);

/* Accepts NULL. */
void total_destroy(struct total *total);

/* Adds the readings of one device, once, however many of its members held it at a time. series has
 * the query's windows, or is NULL if nothing is known. */
void total_add(struct total *total, const struct member *members, size_t count,
               const struct series *series);

/* A sum that lacks a member would pass for a drop, so that window is unknown. divisor is NULL, or
 * a total of the same members, by whose mean each piece is divided. */
struct point total_at(const struct total *total, const struct total *divisor, size_t window);

/* Cutting a span of time into no more equal steps than a chart has pixels. */
#pragma once

#include "model/series.h"
#include "model/settings.h"

/* The shortest round length, a multiple of unit_ms, of which so many points cover the span. The
 * unit is one of the store's periods, and points is at least 2. */
int64_t grid_step_ms(struct span span, int64_t unit_ms, int64_t points);

/* The span, widened to whole steps. Steps start at multiples of their length, so they stay put
 * while a chart moves on. */
struct span grid_span(struct span span, int64_t step_ms);

/* The finest period that is still kept from a time on, or else the coarsest. */
enum period grid_finest_kept(const struct retention *retention, int64_t from_ms, int64_t now_ms);

/* The coarsest period of which a step is a multiple. */
enum period grid_coarsest_within(int64_t step_ms);

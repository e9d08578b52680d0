/* The ledger's totals over time. What has been drawn up once is kept until its history is revised,
 * so a chart that moves on costs only its end. It is used by one errand at a time. */
#pragma once

#include "diagnose/strip.h"
#include "hub/ledger.h"

struct chronicle *chronicle_create(void);
void chronicle_destroy(struct chronicle *chronicle);

/* Drops what has changed, or may yet. Call it on the main thread, as each errand begins, with the
 * source that it has just taken. */
void chronicle_revise(struct chronicle *chronicle, struct hub *hub,
                      const struct ledger_source *source);

/* The strip is of a span within the store's history, in windows of the period. It starts earlier if
 * the window in which the span starts is known from earlier on. The caller frees it. */
void chronicle_read(struct chronicle *chronicle, struct hub *view, struct ledger_source *source,
                    enum period period, struct span span, struct strip *strip);

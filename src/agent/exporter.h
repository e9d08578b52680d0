/* Serves the newest frame to Prometheus. The sampling thread only leaves a copy of its bytes here;
 * the port's thread makes the page, once for each frame that somebody asks for. */
#pragma once

#include "model/frame.h"
#include "model/settings.h"

struct exporter;

/* Borrows settings. */
struct exporter *exporter_start(const struct agent_settings *settings, struct error *err);

/* encoded is the same frame. It never waits for a scraper. */
void exporter_offer(struct exporter *exporter, const struct frame *frame,
                    const struct buf *encoded);

/* Accepts NULL. */
void exporter_finish(struct exporter *exporter);

/* The Xids on a run's nodes while it ran. */
#pragma once

#include "diagnose/inquest.h"
#include "hub/hub.h"
#include "store/events.h"

/* Slurm rounds a job's start and end down, and a fault is often a job's last act. */
#define INCIDENTS_ROUNDING_MS SECOND_MS

/* The run's allocation that an event fell on, or NULL. held is its span, with that rounding. */
const struct allocation *incidents_allocation_hit(const struct hub *hub, const struct run *run,
                                                  const struct stored_event *stored,
                                                  struct span *held);

/* They point into the run. */
void incidents_load(const struct hub *hub, const struct run *run, struct incidents *incidents);

/* The Xids on a run's nodes while it ran. */
#pragma once

#include "diagnose/inquest.h"
#include "hub/hub.h"

/* They point into the run. */
void incidents_load(const struct hub *hub, const struct run *run, struct incidents *incidents);

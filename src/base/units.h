/* Measured values, written for people. An unknown one (NAN) is "-". */
#pragma once

#include "base/clock.h"

/* unit is a metric's: "41%", "31.2 GiB", "290 W". */
struct label units_label(double value, const char *unit);

/* "31/80 GiB", "290/700 W". */
struct label units_ratio_label(double part, double whole, const char *unit);

/* Hours, without their unit: "12.5". A little must not read as none, and is "<0.1". */
struct label units_hours_label(double seconds);

/* Whether a load is light, and by which sign. */
#pragma once

#include "model/clue.h"
#include "model/settings.h"

struct lightness {
    enum {
        LIGHT_NOT,
        LIGHT_BY_UTIL,
        LIGHT_BY_SMS,
        LIGHT_BY_LIMIT, /* its power */
        LIGHT_BY_PEAK,  /* likewise, with no limit known */
    } cause;
    double used; /* the percentage of the GPU that this sign shows in use */
};

/* peak_power is as in struct usage. */
struct lightness level_weigh(const struct rules *rules, const struct clue *load, double peak_power);

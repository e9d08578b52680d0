/* What a GPU-hour and a kilowatt-hour cost. */
#pragma once

#include "base/error.h"

/* Strings are owned. A price that is not set is NAN. */
struct prices {
    double gpu_hour;
    char *by_type; /* "h100:4.10,a100:2" */
    double kwh;
    char *currency;
};

/* Digits with an optional decimal point. An empty text gives NAN. */
int prices_parse(const char *text, double *price, struct error *err);
int prices_check_types(const char *by_type, struct error *err);

/* The type's price, in any case of letters, or else the general one. */
double prices_gpu_hour(const struct prices *prices, const char *gpu_type);

/* GEOPM's requests, NAME DOMAIN INDEX, and its way of writing values. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/vec.h"
#include "lib/sweat.h"

#define SIGNAL_EVERY_INDEX (-1)

struct signal_request {
    const struct sweat_signal_info *info;
    const char *name; /* info's name or its alias, whichever was typed */
    enum sweat_domain domain;
    int index;
    size_t line; /* 0 if it is from the command line */
};

struct signal_requests {
    VEC_MEMBERS(struct signal_request);
};

/* Fills only info and name. This and the next two return -1 and fill err on failure. */
int signal_parse_name(const char *name, struct signal_request *request, struct error *err);

/* '*' stands for the signal's own domain, and for SIGNAL_EVERY_INDEX. */
int signal_parse_request(char *const words[3], struct signal_request *request, struct error *err);

/* One request on each line that is not blank or a comment. */
int signal_parse_lines(const struct buf *text, struct signal_requests *requests, struct error *err);

/* The whole text must be a finite number in decimal. */
bool signal_parse_number(const char *text, double *value);

const char *signal_domain_name(enum sweat_domain domain);
bool signal_is_of_dcgm(const struct sweat_signal_info *info);

/* In the signal's format; "nan" if unknown. */
struct label signal_value_label(const struct sweat_signal_info *info, double value);

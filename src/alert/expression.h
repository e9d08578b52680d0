/* What a rule looks for: one comparison. docs/alerts.md gives the grammar. */
#pragma once

#include "diagnose/finding.h"
#include "model/alert_rule.h"
#include "model/event.h"

#define EXPRESSION_MAX_LENGTH 200
#define EXPRESSION_MAX_CODES 32

enum expression_kind {
    EXPRESSION_METRIC,  /* gpu.temperature > 80 */
    EXPRESSION_STORE,   /* store.fullness > 90 */
    EXPRESSION_STATE,   /* state == hung */
    EXPRESSION_FINDING, /* finding == straggler */
    EXPRESSION_XID,     /* xid == hardware, and finding == xid */
    EXPRESSION_SILENT,  /* agent == silent */
};

enum comparison {
    COMPARE_ABOVE,
    COMPARE_AT_LEAST,
    COMPARE_BELOW,
    COMPARE_AT_MOST,
    COMPARE_EQUAL,
    COMPARE_UNEQUAL,
};

struct expression {
    enum expression_kind kind;
    enum comparison comparison;
    enum metric metric;
    double threshold;          /* in the metric's unit */
    unsigned states;           /* a bit for each that matches; != is worked in */
    enum finding_kind finding; /* FINDING_XID only for finding == xid */
    unsigned causes;           /* a bit for each enum cause that matches */
    int64_t codes[EXPRESSION_MAX_CODES];
    size_t code_count;
};

/* On failure *fault is the offset in text at which the trouble starts. */
int expression_parse(const char *text, struct expression *expression, size_t *fault,
                     struct error *err);

/* Reads a value of the expression's metric, with an optional unit: 75, 70G, 90%. */
int expression_parse_value(const struct expression *expression, const char *text, double *value,
                           struct error *err);

/* Sets *unit to the expression's own if it is 0. Fails if it cannot be judged for that unit. */
int expression_check_unit(const struct expression *expression, int64_t *unit, struct error *err);

bool expression_has_threshold(const struct expression *expression);

/* Whether it has a threshold with a direction: >, >=, < or <=. */
bool expression_is_ordered(const struct expression *expression);

/* Of a metric: too little of it is the doing of the job that holds the GPU, while too much may be
 * the card's. */
bool expression_is_about_work(const struct expression *expression);

/* The unit of its threshold; "" if it has none. */
const char *expression_unit(const struct expression *expression);

/* The threshold at which an alert resolves. clear is the rule's. NAN unless it is ordered. */
double expression_clear_value(const struct expression *expression, double clear);

/* Compares a value as the expression does, but against this threshold. */
bool expression_compare(const struct expression *expression, double value, double threshold);

/* Whether every reading that there can be compares so. It must be ordered. */
bool expression_holds_always(const struct expression *expression, double threshold);

/* is_held: a job had the GPU when it happened. */
bool expression_matches_xid(const struct expression *expression, const struct event *event,
                            bool is_held);

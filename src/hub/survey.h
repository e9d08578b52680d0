/* Looks at the suspects of a rule: once, at the present, or at every window of some span of the
 * past. Both go through the same code, so that a replay shows what the hub would have done. */
#pragma once

#include "alert/sentry.h"
#include "hub/hub.h"

/* A survey is taken a plot at a time, so that the hub can serve requests in between. */
struct plots {
    struct strings nodes, runs; /* by name */
    size_t next;                /* among the nodes, then the runs, and then the cluster */
};

/* Lists what the rule needs looked at. Start it zeroed. */
void survey_list_plots(struct plots *plots, const struct hub *hub, const struct sentry *sentry);
void survey_free_plots(struct plots *plots);

struct survey;

/* These borrow from the hub, until hub_end. No node is called silent for the time before
 * listening_ms, when the hub itself was away. */
struct survey *survey_present(struct hub *hub, struct sentry *sentry, int64_t now_ms,
                              int64_t listening_ms);

/* span is whole windows, an hour at most. The hub's roster has the runs that bear on it. If the
 * rule needs their diagnoses, those are taken on to its end. */
struct survey *survey_past(struct hub *hub, struct sentry *sentry, struct span span);

/* Looks at the next plot. False if there was none left. */
bool survey_next(struct survey *survey, struct plots *plots);

/* Shows the sentry what was found at one look: 0 for the present, or a window's position. */
void survey_report(const struct survey *survey, size_t look);
void survey_destroy(struct survey *survey);

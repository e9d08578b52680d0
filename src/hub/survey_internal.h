/* Shared by the files of the survey. */
#pragma once

#include "hub/census.h"
#include "hub/survey.h"
#include "store/events.h"
#include "store/history.h"

#define SURVEY_MOST_LOOKS (HOUR_MS / WINDOW_MS)

struct look {
    enum tell tell;
    double value;
};

/* One suspect at each of the survey's looks. */
struct lane {
    struct suspect suspect;
    char *key, *group;
    struct name gpu;
    const struct run *whole_run; /* if the suspect stands for all the GPUs that this holds */
    struct strings nodes;
    int64_t from_ms; /* where the data of its first look starts */
    int64_t step_ms;
    char *evidence, *advice; /* NULL for none */
    struct look looks[];
};

/* One of a run's GPUs. */
struct tenant {
    const struct run *run;
    const struct allocation *allocation;
};

struct tenants {
    VEC_MEMBERS(struct tenant);
};

struct survey {
    struct hub *hub;
    struct sentry *sentry;
    const struct expression *expression;
    bool is_live;
    int64_t now_ms, listening_ms; /* of a live one */
    struct span span;             /* of any other */
    size_t look_count;
    struct {
        VEC_MEMBERS(struct lane *);
    } lanes;

    /* Made when they are first needed. */
    struct map tenants; /* by node */
    struct eras eras;
    bool has_tenants, has_eras;
    struct census census;
    bool *is_heard; /* at each look */
};

/* The windows that are looked at. At the present that is the last one before horizon_ms, which is
 * as far as the data goes. */
struct span survey_windows(const struct survey *survey, int64_t horizon_ms);

static inline struct span survey_window(struct span windows, size_t look)
{
    const int64_t from_ms = windows.from_ms + (int64_t)look * WINDOW_MS;

    return (struct span){ from_ms, from_ms + WINDOW_MS };
}

/* How far apart the looks are that wait for the scheduler. */
int64_t survey_poll_step_ms(const struct survey *survey);

/* Whether they are too old to pass for the present. Those of a job also wait for the scheduler. */
bool survey_is_stale(const struct survey *survey, struct span windows, bool is_of_job);

/* Whether the run is there at a look; with an allocation, whether it holds that then. */
bool survey_has(const struct survey *survey, const struct run *run,
                const struct allocation *allocation, size_t look);

/* Whether the scheduler's word was current at a look. */
bool survey_is_heard(struct survey *survey, size_t look);
const struct tenants *survey_tenants(struct survey *survey, const char *node);

/* What a lane is about. Leave out what does not apply. */
struct whom {
    const char *node;
    const struct gpu *gpu;
    const struct run *run;
    const struct allocation *allocation; /* in place of node and gpu */
    const char *detail;                  /* tells apart several lanes of one suspect */
    double gpu_count;                    /* not needed for a run as a whole */

    /* The alert is about the run's work, and so ends with it. Otherwise the run is only a label. */
    bool is_about_work;
    bool stands_alone; /* it shares its alert with no other suspect */
};

/* Adds a lane that is absent at every look. NULL if no attachment covers it. */
struct lane *survey_lane(struct survey *survey, const struct whom *whom, struct span windows);
void lane_destroy(struct lane *lane);
void lane_take_words(struct lane *lane, const struct finding *finding);

/* How the rule's thresholds see a value, which may be NAN. */
struct look survey_judge(const struct survey *survey, double value);

struct card {
    const struct placement *placement;
    bool stands[SURVEY_MOST_LOOKS]; /* it was the latest under its name */
};

struct cards {
    VEC_MEMBERS(struct card);
};

/* One that is gone still counts for a day, as having no data. */
void survey_cards(const struct survey *survey, const struct store_node *node, struct span windows,
                  struct cards *cards);

/* The latest first. */
void survey_find_events(const struct survey *survey, const struct store_node *node,
                        struct span span, struct stored_events *events);

/* Each of these adds the lanes of one plot. */
void survey_metric_of_node(struct survey *survey, const char *name);
void survey_metric_of_run(struct survey *survey, const struct run *run);
void survey_diagnosis(struct survey *survey, struct entry *entry);
void survey_xids(struct survey *survey, const char *name);
void survey_lost_gpus(struct survey *survey, const char *name);
void survey_strays(struct survey *survey, const char *name);
void survey_silence(struct survey *survey, const char *name);
void survey_cluster(struct survey *survey);

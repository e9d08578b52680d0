#include "hub/survey_internal.h"

#include "base/number.h"
#include "hub/poller.h"
#include "store/history.h"

typedef void node_surveyor(struct survey *survey, const char *name);

static bool is_finding(const struct expression *expression, enum finding_kind kind)
{
    return expression->kind == EXPRESSION_FINDING && expression->finding == kind;
}

/* NULL if the rule does not look at nodes. */
static node_surveyor *surveyor_of_nodes(const struct sentry *sentry)
{
    const struct expression *expression = sentry_expression(sentry);

    if (expression->kind == EXPRESSION_METRIC && sentry_rule(sentry)->unit != UNIT_JOB)
        return survey_metric_of_node;
    return expression->kind == EXPRESSION_XID              ? survey_xids
           : expression->kind == EXPRESSION_SILENT         ? survey_silence
           : is_finding(expression, FINDING_GPU_LOST)      ? survey_lost_gpus
           : is_finding(expression, FINDING_STRAY_PROCESS) ? survey_strays
                                                           : NULL;
}

static bool needs_diagnoses(const struct sentry *sentry)
{
    const struct expression *expression = sentry_expression(sentry);

    return expression->kind == EXPRESSION_STATE || is_finding(expression, FINDING_STRAY_PROCESS) ||
           (expression->kind == EXPRESSION_FINDING && expression->finding <= FINDING_THROTTLED);
}

static bool looks_at_runs(const struct sentry *sentry)
{
    return needs_diagnoses(sentry) || sentry_rule(sentry)->unit == UNIT_JOB;
}

void survey_list_plots(struct plots *plots, const struct hub *hub, const struct sentry *sentry)
{
    if (!sentry_rule(sentry)->attachments.count)
        return;
    if (surveyor_of_nodes(sentry))
        census_list_nodes(hub, &plots->nodes);
    for (size_t i = 0; looks_at_runs(sentry) && i < hub->roster.entries.count; i++) {
        const struct job *job = &hub->roster.entries.items[i]->stored.run.job;

        if (job->start_s)
            strings_add(&plots->runs, name_of_run(job).text);
    }
}

void survey_free_plots(struct plots *plots)
{
    strings_free(&plots->nodes);
    strings_free(&plots->runs);
    plots->next = 0;
}

struct survey *survey_present(struct hub *hub, struct sentry *sentry, int64_t now_ms,
                              int64_t listening_ms)
{
    struct survey *survey = xcalloc(1, sizeof(*survey));

    *survey =
        (struct survey){ hub,          sentry,         sentry_expression(sentry), true, now_ms,
                         listening_ms, .look_count = 1 };
    return survey;
}

struct survey *survey_past(struct hub *hub, struct sentry *sentry, struct span span)
{
    struct survey *survey = xcalloc(1, sizeof(*survey));

    *survey = (struct survey){ hub, sentry, sentry_expression(sentry), .span = span,
                               .look_count = span_length_ms(span) / WINDOW_MS };
    return survey;
}

static void free_tenants(void *tenants)
{
    vec_free((struct tenants *)tenants);
    free(tenants);
}

void survey_destroy(struct survey *survey)
{
    vec_each (lane, &survey->lanes)
        lane_destroy(*lane);
    vec_free(&survey->lanes);
    map_free(&survey->tenants, free_tenants);
    eras_free(&survey->eras);
    census_free(&survey->census);
    free(survey->is_heard);
    free(survey);
}

struct span survey_windows(const struct survey *survey, int64_t horizon_ms)
{
    const int64_t to_ms =
        round_down(max64(min64(horizon_ms, survey->now_ms), WINDOW_MS), WINDOW_MS);

    return survey->is_live ? (struct span){ to_ms - WINDOW_MS, to_ms } : survey->span;
}

int64_t survey_poll_step_ms(const struct survey *survey)
{
    return survey->is_live ? round_up(survey->hub->settings->slurm.interval_ms, WINDOW_MS)
                           : WINDOW_MS;
}

bool survey_is_stale(const struct survey *survey, struct span windows, bool is_of_job)
{
    return survey->is_live && windows.to_ms < hub_silent_before_ms(survey->now_ms) -
                                                  (is_of_job ? survey_poll_step_ms(survey) : 0);
}

bool survey_has(const struct survey *survey, const struct run *run,
                const struct allocation *allocation, size_t look)
{
    const int64_t time_ms = survey_window(survey->span, look).to_ms;
    struct span span;

    if (survey->is_live)
        return job_is_active(&run->job) && !(allocation && allocation->to_ms);
    span = allocation ? run_allocation_span(run, allocation, CLOCK_MAX_MS)
                      : run_span(run, CLOCK_MAX_MS);
    return span.from_ms < time_ms && time_ms <= span.to_ms;
}

static void mark_heard(void *context, struct topic topic, struct span spell)
{
    struct survey *survey = context;

    (void)topic;
    for (size_t look = 0; look < survey->look_count; look++)
        survey->is_heard[look] |=
            span_length_ms(span_intersect(spell, survey_window(survey->span, look))) > 0;
}

bool survey_is_heard(struct survey *survey, size_t look)
{
    if (survey->is_live)
        return !poller_is_stale(survey->hub, survey->now_ms);
    if (!survey->is_heard) {
        survey->is_heard = xcalloc(survey->look_count, sizeof(*survey->is_heard));
        store_visit_spells(survey->hub->store, SPELL_HEARD, survey->span, mark_heard, survey);
    }
    return survey->is_heard[look];
}

const struct tenants *survey_tenants(struct survey *survey, const char *node)
{
    static const struct tenants nobody;
    struct tenants *tenants;

    for (size_t i = 0; !survey->has_tenants && i < survey->hub->roster.entries.count; i++) {
        const struct run *run = &survey->hub->roster.entries.items[i]->stored.run;

        vec_each (allocation, &run->allocations) {
            tenants = map_get(&survey->tenants, allocation->node);
            if (!tenants) {
                tenants = xcalloc(1, sizeof(*tenants));
                map_put(&survey->tenants, allocation->node, tenants);
            }
            *vec_push(tenants) = (struct tenant){ run, allocation };
        }
    }
    survey->has_tenants = true;
    tenants = map_get(&survey->tenants, node);
    return tenants ? tenants : &nobody;
}

/* Most suspects are never anything but clear, and the sentry need not hear of them. */
static void prune(struct survey *survey, size_t first)
{
    struct map holding = { 0 };
    size_t kept = first;

    for (size_t i = first; i < survey->lanes.count; i++) {
        struct lane *lane = survey->lanes.items[i];
        size_t look = 0;

        while (look < survey->look_count && lane->looks[look].tell != TELL_HOLDS)
            look++;
        if (look < survey->look_count)
            map_put(&holding, lane->key, lane);
    }
    for (size_t i = first; i < survey->lanes.count; i++) {
        struct lane *lane = survey->lanes.items[i];

        if (map_get(&holding, lane->key) || sentry_knows(survey->sentry, lane->key))
            survey->lanes.items[kept++] = lane;
        else
            lane_destroy(lane);
    }
    survey->lanes.count = kept;
    map_free(&holding, NULL);
}

static bool is_there(const struct survey *survey, const struct run *run)
{
    if (survey->is_live)
        return job_is_active(&run->job);
    return span_length_ms(span_intersect(run_span(run, CLOCK_MAX_MS), survey->span));
}

static void survey_run(struct survey *survey, const char *name)
{
    struct entry *entry = map_get(&survey->hub->roster.by_run, name);

    if (!entry || !is_there(survey, &entry->stored.run))
        return;
    if (needs_diagnoses(survey->sentry))
        survey_diagnosis(survey, entry);
    else
        survey_metric_of_run(survey, &entry->stored.run);
}

bool survey_next(struct survey *survey, struct plots *plots)
{
    const struct sentry *sentry = survey->sentry;
    node_surveyor *survey_node = surveyor_of_nodes(sentry);
    const size_t first = survey->lanes.count;
    const size_t at = plots->next++;

    if (survey_node && at < plots->nodes.count)
        survey_node(survey, plots->nodes.items[at]);
    else if (at - plots->nodes.count < plots->runs.count)
        survey_run(survey, plots->runs.items[at - plots->nodes.count]);
    else if (!at && !survey_node && !looks_at_runs(sentry))
        survey_cluster(survey);
    else
        return false;
    prune(survey, first);
    return true;
}

/* What is found in one go for the whole cluster: its own findings, stranded GPUs, nodes on which
 * jobs fail, and the store's disk. */
#include "hub/survey_internal.h"

#include <math.h>
#include <sys/statvfs.h>

#include "base/number.h"
#include "base/text.h"
#include "diagnose/offender.h"
#include "hub/history.h"
#include "hub/inspect.h"

/* A replay looks for offenders once in so many windows. */
#define OFFENDER_LOOKS 30

static void survey_store(struct survey *survey)
{
    struct lane *lane = survey->is_live ? survey_lane(survey, &(struct whom){ 0 },
                                                      survey_windows(survey, survey->now_ms))
                                        : NULL;
    struct statvfs disk;
    double used;

    if (!lane)
        return;
    lane->looks[0] = survey_judge(survey, NAN);
    if (statvfs(survey->hub->settings->hub.data, &disk) < 0 || !disk.f_blocks)
        return;
    /* As df has it: what is kept for root is not there to be had. */
    used = (double)(disk.f_blocks - disk.f_bfree);
    lane->looks[0] = survey_judge(survey, 100 * used / (used + (double)disk.f_bavail));
}

/* By node, or "" for the cluster. They are clear wherever the scheduler was heard. */
static void add_lanes(struct survey *survey, struct map *lanes)
{
    const struct span windows = survey_windows(survey, survey->hub->schedule.polled_ms);
    const struct nodes *nodes = &survey->hub->schedule.layout.nodes;
    const bool is_per_node = sentry_rule(survey->sentry)->unit == UNIT_NODE;
    double gpu_count = 0;

    vec_each (node, nodes)
        gpu_count += node_is_down(node) ? 0 : (double)node->gpu_count;
    for (size_t i = 0; i < (is_per_node ? nodes->count : 1); i++) {
        const struct whom whom = { is_per_node ? nodes->items[i].name : "",
                                   .gpu_count = is_per_node ? (double)nodes->items[i].gpu_count
                                                            : gpu_count };
        struct lane *lane = survey_lane(survey, &whom, windows);

        if (!lane)
            continue;
        lane->step_ms = survey_poll_step_ms(survey);
        map_put(lanes, whom.node, lane);
        for (size_t look = 0; look < survey->look_count; look++)
            lane->looks[look] =
                (struct look){ survey_is_heard(survey, look) ? TELL_CLEAR : TELL_NOTHING, NAN };
    }
}

static void mark(struct lane *lane, size_t first, size_t end)
{
    for (size_t look = first; lane && look < end; look++) {
        if (lane->looks[look].tell == TELL_CLEAR)
            lane->looks[look].tell = TELL_HOLDS;
    }
}

static void take_findings(const struct survey *survey, const struct map *lanes,
                          struct findings *findings, size_t first, size_t end)
{
    const bool is_per_node = sentry_rule(survey->sentry)->unit == UNIT_NODE;

    vec_each (finding, findings) {
        struct lane *lane = finding->kind == survey->expression->finding
                                ? map_get(lanes, is_per_node ? finding->nodes.items[0] : "")
                                : NULL;

        mark(lane, first, end);
        if (lane)
            lane_take_words(lane, finding);
    }
    findings_free(findings);
}

static void find_now(struct survey *survey, const struct map *lanes)
{
    struct hub *hub = survey->hub;
    struct findings findings = { 0 };

    if (survey->expression->finding == FINDING_REPEAT_OFFENDER) {
        inspect_failures(&(struct census){ hub, .now_ms = survey->now_ms }, &findings);
    } else {
        struct cluster cluster = history_cluster(hub);
        struct conditions conditions = { 0 };

        history_conditions(hub, &conditions);
        cluster_findings(&conditions, &cluster, &findings);
        vec_free(&conditions);
        vec_free(&cluster.queue);
    }
    take_findings(survey, lanes, &findings, 0, 1);
}

/* The roster has a day's ended runs for this. */
static void find_past_offenders(struct survey *survey, const struct map *lanes)
{
    for (size_t look = 0; look < survey->look_count; look += OFFENDER_LOOKS) {
        const int64_t time_ms = survey_window(survey->span, look).to_ms;
        struct findings findings = { 0 };
        struct jobs ended = { 0 }; /* they share the runs' strings */

        vec_each (entry, &survey->hub->roster.entries) {
            const struct job *job = &(*entry)->stored.run.job;

            if (job->end_s * SECOND_MS <= time_ms &&
                job->end_s * SECOND_MS >= time_ms - OFFENDER_SPAN_MS)
                *vec_push(&ended) = *job;
        }
        offender_findings(&ended, &findings);
        take_findings(survey, lanes, &findings, look,
                      min64((int64_t)(look + OFFENDER_LOOKS), (int64_t)survey->look_count));
        vec_free(&ended);
    }
}

struct recall {
    const struct survey *survey;
    const struct map *lanes;
};

static void take_spell(void *context, struct topic topic, struct span spell)
{
    const struct recall *recall = context;
    const struct span span = recall->survey->span;
    const char *node = topic.name;

    spell = span_intersect(spell, span);
    if (text_skip(&node, finding_kind_name(recall->survey->expression->finding)) &&
        text_skip(&node, " "))
        mark(map_get(recall->lanes, node), (spell.from_ms - span.from_ms) / WINDOW_MS,
             (round_up(spell.to_ms, WINDOW_MS) - span.from_ms) / WINDOW_MS);
}

void survey_cluster(struct survey *survey)
{
    struct map lanes = { 0 };

    if (survey->expression->kind == EXPRESSION_STORE) {
        survey_store(survey);
        return;
    }
    add_lanes(survey, &lanes);
    if (!lanes.count)
        return;
    if (survey->is_live)
        find_now(survey, &lanes);
    else if (survey->expression->finding != FINDING_REPEAT_OFFENDER)
        store_visit_spells(survey->hub->store, SPELL_FINDING, survey->span, take_spell,
                           &(struct recall){ survey, &lanes });
    else
        find_past_offenders(survey, &lanes);
    map_free(&lanes, NULL);
}

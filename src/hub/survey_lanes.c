/* Names the suspects, and shows the sentry what was found of them. */
#include "hub/survey_internal.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "model/hostlist.h"

void lane_destroy(struct lane *lane)
{
    free(lane->key);
    free(lane->group);
    strings_free(&lane->nodes);
    free(lane->evidence);
    free(lane->advice);
    free(lane);
}

/* An allocation is known by its position, since it may be tied to its device only later. */
static char *key_of(const struct whom *whom, const struct lane *lane)
{
    const bool is_of_run = whom->is_about_work && whom->run;

    if (is_of_run && whom->allocation)
        return xasprintf("%s %td", name_of_run(&whom->run->job).text,
                         whom->allocation - whom->run->allocations.items);
    if (is_of_run)
        return xstrdup(name_of_run(&whom->run->job).text);
    return xasprintf("%s:%s %s", lane->suspect.node, lane->gpu.text,
                     whom->detail ? whom->detail : "");
}

static char *group_of(const struct whom *whom, const struct lane *lane)
{
    const struct run *run = whom->run;

    if (!run || whom->stands_alone)
        return xstrdup(lane->key);
    if (whom->is_about_work && run_family(run))
        return xasprintf("%" PRId64 " %" PRId64, run_family(run), run->origin_s);
    return xstrdup(name_of_run(&run->job).text);
}

static void name_suspect(const struct survey *survey, const struct whom *whom, struct lane *lane)
{
    const struct allocation *allocation = whom->allocation;
    const char *name = allocation ? allocation->node : whom->node ? whom->node : "";
    const struct node *node = map_get(&survey->hub->schedule.nodes, name);
    struct error ignored;

    lane->suspect =
        (struct suspect){ .node = name,
                          .gpu = lane->gpu.text,
                          .uuid = allocation  ? allocation->uuid
                                  : whom->gpu ? whom->gpu->uuid
                                              : "",
                          .partitions =
                              node && !(whom->is_about_work && whom->run) ? node->partitions : "",
                          .job = whom->run ? &whom->run->job : NULL,
                          .gpu_count = whom->gpu_count };
    if (allocation)
        lane->gpu = name_of_index(allocation->index, allocation->slice);
    else if (whom->gpu)
        lane->gpu = name_of_index(whom->gpu->index, whom->gpu->slice);
    if (whom->run && !*name) {
        hostlist_expand(whom->run->job.nodes, &lane->nodes, &ignored);
        lane->suspect.nodes = &lane->nodes;
    }
}

struct lane *survey_lane(struct survey *survey, const struct whom *whom, struct span windows)
{
    struct lane *lane = xcalloc(1, sizeof(*lane) + survey->look_count * sizeof(*lane->looks));

    name_suspect(survey, whom, lane);
    if (!sentry_covers(survey->sentry, &lane->suspect)) {
        lane_destroy(lane);
        return NULL;
    }
    lane->suspect.key = lane->key = key_of(whom, lane);
    lane->suspect.group = lane->group = group_of(whom, lane);
    lane->whole_run = whom->is_about_work && !whom->allocation ? whom->run : NULL;
    lane->from_ms = windows.from_ms;
    lane->step_ms = whom->is_about_work && whom->run ? survey_poll_step_ms(survey) : WINDOW_MS;
    *vec_push(&survey->lanes) = lane;
    return lane;
}

void lane_take_words(struct lane *lane, const struct finding *finding)
{
    xreplace(&lane->evidence, buf_text(&finding->evidence));
    xreplace(&lane->advice, buf_text(&finding->advice));
}

struct look survey_judge(const struct survey *survey, double value)
{
    const struct expression *expression = survey->expression;
    const double clear = expression_clear_value(expression, sentry_rule(survey->sentry)->clear);

    if (isnan(value))
        return (struct look){ TELL_NOTHING, NAN };
    if (expression_compare(expression, value, expression->threshold))
        return (struct look){ TELL_HOLDS, value };
    return (struct look){ !isnan(clear) && expression_compare(expression, value, clear)
                              ? TELL_BETWEEN
                              : TELL_CLEAR,
                          value };
}

/* A job may give up some of its GPUs. */
static double count_held(const struct survey *survey, const struct run *run, size_t look)
{
    double count = 0;

    vec_each (allocation, &run->allocations)
        count += survey_has(survey, run, allocation, look) ? run_allocation_weight(allocation) : 0;
    return count;
}

void survey_report(const struct survey *survey, size_t look)
{
    const int64_t now_ms =
        survey->is_live ? survey->now_ms : survey_window(survey->span, look).to_ms;

    vec_each (item, &survey->lanes) {
        struct lane *lane = *item;
        const struct sighting sighting = {
            lane->looks[look].tell, lane->from_ms + (int64_t)(look + 1) * WINDOW_MS,
            lane->step_ms,          lane->looks[look].value,
            lane->evidence,         lane->advice
        };

        if (sighting.tell == TELL_ABSENT)
            continue;
        if (lane->whole_run)
            lane->suspect.gpu_count = count_held(survey, lane->whole_run, look);
        sentry_observe(survey->sentry, &lane->suspect, &sighting, now_ms);
    }
}

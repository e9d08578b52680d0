#include "hub/replay.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "diagnose/offender.h"
#include "hub/bulletin.h"
#include "hub/survey.h"
#include "store/history.h"

/* The totals count all; the list has the first so many. */
#define MOST_ALERTS 5000

struct replay {
    struct hub *hub;
    struct sentry *sentry;
    struct span span;
    int64_t lead_ms;         /* a run bears on this much time after its end */
    struct stored_runs runs; /* by their start */
    size_t next_run;
    struct tidings tidings;
    json_t *answer;
    struct map alerts, told; /* into the answer */
    struct map counted;      /* the alerts that are in the totals */
    double gpu_s, firing_gpu_s;
};

static void take_run(void *context, struct run *run)
{
    struct replay *replay = context;

    if (!run->job.start_s || run->job.start_s * SECOND_MS >= replay->span.to_ms)
        return;
    vec_push(&replay->runs)->run = *run;
    *run = (struct run){ 0 };
}

static int compare_starts(const void *a, const void *b)
{
    return compare64(((const struct stored_run *)a)->run.job.start_s,
                     ((const struct stored_run *)b)->run.job.start_s);
}

/* Has the roster hold the runs that bear on a span. */
static void cast(struct replay *replay, struct span span)
{
    struct roster *roster = &replay->hub->roster;

    while (replay->next_run < replay->runs.count &&
           replay->runs.items[replay->next_run].run.job.start_s * SECOND_MS < span.to_ms)
        roster_adopt(roster, &replay->runs.items[replay->next_run++]);
    vec_each (entry, &roster->entries) {
        struct stored_run *stored = &(*entry)->stored;

        stored->run.listed = false;
        stored->judged = stored->run.job.end_s &&
                         stored->run.job.end_s * SECOND_MS + replay->lead_ms < span.from_ms;
    }
    roster_sweep(roster);
}

static void take_alerts(struct replay *replay, const json_t *alerts, bool is_last)
{
    json_t *list = json_at(replay->answer, "alerts");

    for (size_t i = 0; i < json_array_size(alerts); i++) {
        json_t *alert = json_array_get(alerts, i);
        json_t *known;
        char key[24];

        snprintf(key, sizeof(key), "%" PRId64, json_int_at(alert, "id"));
        known = map_get(&replay->alerts, key);
        /* One that has resolved comes again if somebody is told of it afterwards. */
        if (is_last || (json_int_at(alert, "resolved") && !map_get(&replay->counted, key))) {
            replay->gpu_s += json_number_at(alert, "gpu_seconds");
            replay->firing_gpu_s += json_number_at(alert, "gpu_seconds_firing");
            map_put(&replay->counted, key, replay);
        }
        /* The words of a finding are those of the end of the hour. */
        json_object_del(alert, "evidence");
        json_object_del(alert, "advice");
        if (known) {
            json_object_update(known, alert);
        } else if (json_array_size(list) < MOST_ALERTS) {
            json_array_append(list, alert);
            map_put(&replay->alerts, key, alert);
        }
    }
}

static void take_letter(struct replay *replay, const struct letter *letter)
{
    char *key = xasprintf("%s %s", letter->channel, letter->user);
    json_t *told = map_get(&replay->told, key);

    if (!told) {
        char *channel = channel_shown(letter->channel);

        told = json_append_object(json_at(replay->answer, "told"));
        json_put_text(told, "channel", channel);
        json_put_text(told, "user", letter->user);
        map_put(&replay->told, key, told);
        free(channel);
    }
    json_put_int(told, "messages", json_int_at(told, "messages") + 1);
    json_put_int(replay->answer, "message_count", json_int_at(replay->answer, "message_count") + 1);
    free(key);
}

static void play(struct replay *replay, struct span span)
{
    struct plots plots = { 0 };
    struct survey *survey;

    cast(replay, span);
    survey_list_plots(&plots, replay->hub, replay->sentry);
    survey = survey_past(replay->hub, replay->sentry, span);
    while (!store_failed(replay->hub->store) && survey_next(survey, &plots))
        continue;
    for (int64_t look = 0; look < span_length_ms(span) / WINDOW_MS; look++) {
        survey_report(survey, look);
        sentry_conclude(replay->sentry, span.from_ms + (look + 1) * WINDOW_MS, &replay->tidings);
        take_alerts(replay, replay->tidings.alerts, false);
        vec_each (letter, &replay->tidings.letters)
            take_letter(replay, letter);
        tidings_clear(&replay->tidings);
    }
    survey_destroy(survey);
    survey_free_plots(&plots);
}

static void note(const struct replay *replay, const char *text)
{
    json_array_append_new(json_at(replay->answer, "notes"), json_text(text));
}

static void add_notes(const struct replay *replay, struct span asked)
{
    const struct expression *expression = sentry_expression(replay->sentry);
    const bool is_finding = expression->kind == EXPRESSION_FINDING;
    const int64_t noted_ms = store_get_number(replay->hub->store, "findings_noted_ms");

    if (!span_length_ms(replay->span)) {
        note(replay, "The hub has no 10 s data from that time.");
        return;
    }
    if (asked.from_ms + WINDOW_MS <= replay->span.from_ms)
        note(replay, "The replay starts later than was asked, where the 10 s data does.");
    if (expression->kind == EXPRESSION_SILENT)
        note(replay,
             "A silence does not show if the agent's backlog filled the gap afterwards, and "
             "a node that Slurm had powered down counts as silent.");
    if (is_finding && expression->finding == FINDING_STRAY_PROCESS)
        note(replay, "Processes on GPUs that no job held are not replayed.");
    if (is_finding && expression->finding >= FINDING_IDLE_CLUSTER &&
        (!noted_ms || noted_ms > replay->span.from_ms))
        note(replay, "The hub has not kept this finding for all of that time.");
}

/* Chunks tell only the hour in which the readings start, and placements the window. */
static int64_t first_of_node(const struct store_node *node, int64_t first_chunk_ms)
{
    int64_t first_ms =
        node->compacted_ms && !node->placements.count ? first_chunk_ms : CLOCK_MAX_MS;

    vec_each (placement, &node->placements)
        first_ms = min64(first_ms, placement->span.from_ms);
    vec_each (waiting, &node->waiting)
        first_ms = min64(first_ms, waiting->span.from_ms);
    return first_ms;
}

/* As far as there is data: a replay must not end in a silence that is only the present's lag. */
static struct span narrow(const struct hub *hub, struct span span)
{
    const int64_t first_chunk_ms = store_first_chunk_ms(hub->store);
    int64_t first_ms = store_history_start_ms(hub->store);
    int64_t last_ms = hub->schedule.polled_ms;

    first_ms = first_ms ? first_ms : CLOCK_MAX_MS;
    vec_each (node, store_nodes(hub->store)) {
        first_ms = min64(first_ms, first_of_node(*node, first_chunk_ms));
        last_ms = max64(last_ms, (*node)->newest_ms);
    }
    span.to_ms = round_down(min64(span.to_ms, last_ms), WINDOW_MS);
    span.from_ms =
        round_down(max64(span.from_ms, max64(first_ms, store_final_ms(hub->store))), WINDOW_MS);
    span.from_ms = min64(span.from_ms, span.to_ms);
    return span;
}

static void put_rule(json_t *answer, const struct alert_rule *rule)
{
    json_t *targets;

    json_put_text(answer, "rule", alert_rule_full_name(rule->owner, rule->name).text);
    json_put_text(answer, "when", rule->when);
    json_put_text(answer, "per", alert_unit_name(rule->unit));
    json_put_int(answer, "for", rule->for_ms / SECOND_MS);
    targets = json_put_array(answer, "targets");
    vec_each (attachment, &rule->attachments) {
        json_t *item = json_append_object(targets);

        json_put_text(item, "target", attachment->target);
        json_put_text(item, "user", attachment->user);
    }
}

static void play_all(struct replay *replay, struct span asked, int64_t deadline_ms)
{
    const struct span span = replay->span;
    int64_t at_ms = span.from_ms;
    json_t *open = json_array();

    put_rule(replay->answer, sentry_rule(replay->sentry));
    json_put_int(replay->answer, "since", span.from_ms / SECOND_MS);
    json_put_int(replay->answer, "message_count", 0);
    json_put_array(replay->answer, "alerts");
    json_put_array(replay->answer, "told");
    json_put_array(replay->answer, "notes");
    add_notes(replay, asked);
    store_visit_bare_runs(replay->hub->store, (span.from_ms - replay->lead_ms) / SECOND_MS,
                          take_run, replay);
    vec_sort(&replay->runs, compare_starts);
    /* An hour is what the store reads in one piece. */
    while (at_ms < span.to_ms && !store_failed(replay->hub->store)) {
        const int64_t to_ms = min64(round_down(at_ms, HOUR_MS) + HOUR_MS, span.to_ms);

        if (clock_steady_ms() >= deadline_ms) {
            note(replay, "The replay ran out of time, and ends earlier than was asked.");
            break;
        }
        play(replay, (struct span){ at_ms, to_ms });
        at_ms = to_ms;
    }
    json_put_int(replay->answer, "until", at_ms / SECOND_MS);
    json_put_bool(replay->answer, "complete", at_ms == span.to_ms);
    sentry_open_alerts(replay->sentry, open);
    take_alerts(replay, open, true);
    json_put_int(replay->answer, "alert_count", replay->tidings.last_id);
    if (replay->tidings.last_id > MOST_ALERTS)
        note(replay, "Only the first alerts are listed. The totals count all.");
    json_put_measure(replay->answer, "gpu_seconds", replay->gpu_s);
    json_put_measure(replay->answer, "gpu_seconds_firing", replay->firing_gpu_s);
    json_decref(open);
}

json_t *replay_run(struct hub *hub, const struct alert_rule *rule, struct span span,
                   int64_t deadline_ms, struct error *err)
{
    struct replay replay = { hub, sentry_create(hub->settings->alerts.group_wait_ms),
                             .span = narrow(hub, span) };
    const struct expression *expression = sentry_expression(replay.sentry);
    char *channels = bulletin_default_channels(hub->settings);
    int result = sentry_instruct(replay.sentry, rule, channels, err);

    if (result == 0 && expression->kind == EXPRESSION_STORE)
        result = error_set(err, "the hub keeps no history of its own disk to replay");
    if (result == 0) {
        replay.lead_ms =
            expression->finding == FINDING_REPEAT_OFFENDER ? OFFENDER_SPAN_MS : HOUR_MS;
        replay.answer = json_object();
        play_all(&replay, span, deadline_ms);
    }
    roster_free(&hub->roster);
    stored_runs_free(&replay.runs);
    map_free(&replay.alerts, NULL);
    map_free(&replay.counted, NULL);
    map_free(&replay.told, NULL);
    sentry_destroy(replay.sentry);
    free(channels);
    return replay.answer;
}

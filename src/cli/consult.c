/* Slurm is asked whenever the hub gives no answer, unless it found fault with the question. That
 * covers a job that was submitted a moment ago, too. */
#include "cli/consult.h"

#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/user.h"
#include "model/run_update.h"
#include "outlook/gate.h"
#include "report/print.h"
#include "slurm/brief.h"

/* Shorter than for other commands, since there is another way. */
#define HUB_TIMEOUT_MS (15 * SECOND_MS)

const struct option_spec consult_options[] = {
    { "direct", 0, NULL, NULL, "ask Slurm, even if there is a hub" },
    { "json", 0, NULL, NULL, "print JSON" },
    { "csv", 0, NULL, NULL, "print CSV" },
    { 0 },
};

static bool is_switch(const struct options *options, const char *name)
{
    vec_each (given, &options->given) {
        if (text_equal(given->spec->name, name))
            return !given->spec->argument;
    }
    return false;
}

static json_t *gather_parameters(const struct options *options, const char *flags)
{
    json_t *parameters = json_object();
    struct strings names = { 0 };

    strings_split(&names, flags, ", ");
    vec_each (name, &names) {
        struct buf values = { 0 };

        if (!options_get(options, *name))
            continue;
        options_join(options, *name, &values);
        json_object_set_new(parameters, *name,
                            json_text(is_switch(options, *name) ? "true" : buf_text(&values)));
        buf_free(&values);
    }
    strings_free(&names);
    return parameters;
}

/* *status is the hub's HTTP status, or 0 if it gave none. */
static json_t *ask_hub(struct call call, json_t *parameters, long *status, struct error *err)
{
    struct client *client = cli_connect(&call.options->settings, HUB_TIMEOUT_MS, err);
    const char *name;
    json_t *value;
    json_t *answer;

    json_object_foreach (parameters, name, value)
        cli_add(&call, name, json_string_value(value));
    answer = client ? client_call(client, "GET", call.path.data, NULL, err) : NULL;
    *status = client ? client_last_status(client) : 0;
    client_close(client);
    buf_free(&call.path);
    return answer;
}

static json_t *answer_from(const struct view *view, const struct snapshot *snapshot,
                           const struct briefing *briefing, struct question *question)
{
    struct run *runs = xcalloc(snapshot->queue.count + 1, sizeof(*runs));
    char *user = user_name(getuid());
    struct scene scene = { .now_ms = clock_now_ms(),
                           .cluster = { snapshot->time_ms, .nodes = &snapshot->nodes },
                           .partitions = &snapshot->partitions,
                           .briefing = briefing,
                           .viewer = { user, "", .sees_all = true },
                           .layout_is_refused =
                               view->layout_is_optional && !(snapshot->parts & SNAPSHOT_NODES) };
    char *groups = scene_needs_groups(&scene) ? user_groups(user) : NULL;
    json_t *answer;

    for (size_t i = 0; i < snapshot->queue.count; i++) {
        run_seen_in_queue(&runs[i], &snapshot->queue.items[i], 0);
        *vec_push(&scene.cluster.queue) = (struct queued){ &runs[i], true };
    }
    scene.viewer.groups = groups;
    answer = view->answer(&scene, question);
    if (answer) {
        json_t *scheduler = json_put_object(answer, "scheduler");

        json_put_text(answer, "source", "slurm");
        json_put_int(scheduler, "time", snapshot->time_ms / SECOND_MS);
        json_put_int(scheduler, "age", (scene.now_ms - snapshot->time_ms) / SECOND_MS);
        json_put_bool(scheduler, "stale", false);
        json_put_text(scheduler, "error", NULL);
        json_put_text(scheduler, "accounting_error", NULL);
    }
    for (size_t i = 0; i < snapshot->queue.count; i++)
        run_free(&runs[i]);
    vec_free(&scene.cluster.queue);
    free(runs);
    free(groups);
    free(user);
    return answer;
}

static json_t *ask_slurm(struct asker *asker, const struct view *view, struct question *question)
{
    struct snapshot snapshot = { .time_ms = clock_now_ms() };
    struct briefing briefing = { 0 };
    json_t *answer = NULL;

    ask_clean_environment();
    asker->layout_is_optional = view->layout_is_optional;
    question->refusal = REFUSAL_NO_DATA;
    if (!(view->parts & ~BRIEFING_PARTS) || ask_cluster(asker, &snapshot, &question->cause) == 0) {
        brief_ask(asker,
                  view->parts | (gate_needs_shares(&snapshot.partitions) ? SNAPSHOT_SHARES : 0),
                  &briefing);
        briefing_take(&briefing, &snapshot);
        answer = answer_from(view, &snapshot, &briefing, question);
    }
    briefing_free(&briefing);
    snapshot_free(&snapshot);
    return answer;
}

/* Most clusters have no hub at all, and their users need not hear of it. */
static bool hub_is_expected(const struct client_settings *settings, long hub_status)
{
    return hub_status || !text_equal(settings->hub, SETTINGS_DEFAULT_HUB);
}

json_t *consult(struct options *options, const struct command_spec *spec, const struct view *view,
                const char *operand, const char *flags, int *status)
{
    struct asker asker = { options->settings.slurm.timeout_ms, .stop_flag = -1 };
    json_t *parameters = gather_parameters(options, flags);
    struct question question = { operand, .parameters = parameters };
    const bool direct = options_get(options, "direct");
    struct error hub_error = { "" };
    long hub_status = 0;
    json_t *answer = NULL;

    if (!direct)
        answer = ask_hub(cli_path(options, spec, view->path, operand), parameters, &hub_status,
                         &hub_error);
    if (!answer && hub_status != REFUSAL_BAD_REQUEST) {
        answer = ask_slurm(&asker, view, &question);
        if (!direct && !answer && asker.no_slurm && hub_status)
            question.cause = hub_error;
        else if (!direct && hub_status != REFUSAL_NOT_FOUND &&
                 (asker.no_slurm || hub_is_expected(&options->settings.client, hub_status)))
            log_line("%s%s", hub_error.message, asker.no_slurm ? "" : "; asking Slurm instead");
    } else if (!answer) {
        question_refuse(&question, REFUSAL_BAD_REQUEST, "%s", hub_error.message);
    }
    if (!answer) {
        log_line("%s", question.cause.message);
        *status = question.refusal == REFUSAL_BAD_REQUEST ? EXIT_USAGE : EXIT_FAILURE;
    }
    json_decref(parameters);
    return answer;
}

void consult_print_age(const json_t *answer, const char *path)
{
    const json_t *freshness = json_at(answer, path);

    print_line("From %s, as of %s (%s ago).",
               text_equal(json_text_at(answer, "source"), "hub") ? "the hub" : "Slurm",
               clock_time_label(json_int_at(freshness, "time"), "%F %T %Z").text,
               clock_duration_label(json_int_at(freshness, "age")).text);
}

/* sweat overview, which is also what `sweat` alone prints. It fits in 80 by 24. */
#include "outlook/overview.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/consult.h"
#include "report/print.h"
#include "report/shortlist.h"

#define MOST_TYPES 4

static const struct option_spec flags[] = {
    { "direct", 0, NULL, NULL, "ask Slurm, even if there is a hub" },
    { "json", 0, NULL, NULL, "print JSON" },
    { 0 },
};

static const struct column free_columns[] = {
    { "type", "GPU TYPE", .kind = COLUMN_NAME },
    { "available", "AVAILABLE", .kind = COLUMN_NUMBER },
    { "running", "RUNNING", .kind = COLUMN_NUMBER },
    { "reserved", "RESERVED", .kind = COLUMN_NUMBER },
    { "stranded", "STRANDED", .kind = COLUMN_NUMBER },
    { "down", "DOWN", .kind = COLUMN_NUMBER },
    { "total", "TOTAL", .kind = COLUMN_NUMBER },
    { 0 },
};

/* Slurm knows nothing of what the GPUs did. */
static json_t *answer_without_hub(const struct scene *scene, struct question *question)
{
    static const char *const unknown[] = { "verdict", "state_now", "states", "gpu_seconds",
                                           "lost_seconds" };
    json_t *answer = overview_view.answer(scene, question);
    struct shortlist shortlist = { 0 };
    json_t *item;
    size_t i;

    vec_each (queued, &scene->cluster.queue) {
        if (text_equal(queued->run->job.user, scene->viewer.user))
            shortlist_add(&shortlist,
                          &(struct run_view){ queued->run, .polled_ms = scene->cluster.time_ms });
    }
    shortlist_finish(&shortlist, answer);
    json_array_foreach (json_at(answer, "jobs"), i, item) {
        for (size_t key = 0; key < COUNT_OF(unknown); key++)
            json_put_text(item, unknown[key], NULL);
    }
    return answer;
}

static void write_reason(struct buf *cell, const json_t *item)
{
    if (text_equal(json_text_at(item, "state"), "PENDING"))
        buf_puts(cell, json_text_at(item, "reason"));
}

/* Those of `sweat jobs`, as far as they have anything to say. */
static void print_jobs(const json_t *answer)
{
    struct {
        VEC_MEMBERS(struct column);
    } columns = { 0 };

    for (const struct column *column = print_job_columns; column->key; column++) {
        if (text_equal(column->key, "user") && *json_text_at(answer, "user"))
            continue;
        *vec_push(&columns) = *column;
        vec_last(&columns)->is_optional = true;
        if (text_equal(column->key, "util_mean"))
            vec_last(&columns)->spare = 4;
    }
    *vec_push(&columns) = (struct column){ "reason", "WAITS FOR", .spare = 1, .is_optional = true,
                                           .write = write_reason };
    (void)vec_push(&columns);
    table_print(columns.items, json_at(answer, "jobs"));
    vec_free(&columns);
}

static void print_queue(const json_t *answer, bool from_hub)
{
    const char *user = json_text_at(answer, "user");
    const int64_t left_out = json_int_at(answer, "jobs_left_out");
    struct buf counts = { 0 };

    if (json_object_size(json_at(answer, "counts")))
        print_counts(&counts, json_at(answer, "counts"));
    print_line("%s%s: %s.", *user ? "Jobs of " : "All jobs", user,
               counts.length ? counts.data : "none running or pending");
    if (json_array_size(json_at(answer, "jobs")))
        print_jobs(answer);
    if (left_out)
        print_line("%" PRId64 " more in the queue: %s%s%s", left_out,
                   from_hub ? "sweat jobs" : "squeue", *user ? " -u " : "", user);
    buf_free(&counts);
}

/* Where there are too many types, those with the least available go. */
static void print_free(const json_t *answer)
{
    json_t *types = json_copy(json_at(answer, "free"));
    const size_t count = json_array_size(types);
    struct buf rest = { 0 };

    while (json_array_size(types) > MOST_TYPES) {
        size_t least = 0;

        for (size_t i = 1; i < json_array_size(types); i++) {
            if (json_int_at(json_array_get(types, i), "available") <=
                json_int_at(json_array_get(types, least), "available"))
                least = i;
        }
        json_array_remove(types, least);
    }
    if (count)
        table_print(free_columns, types);
    else if (json_is_array(types))
        print_line("There are no GPUs in the partitions that you are shown.");
    else
        print_line("What is free is unknown: %s.", json_text_at(answer, "free_error"));
    if (count > MOST_TYPES)
        buf_printf(&rest, "%zu more type%s", count - MOST_TYPES,
                   count - MOST_TYPES == 1 ? "" : "s");
    if (count && json_array_size(json_at(answer, "free_notes")))
        buf_join(&rest, ", and ", "notes on these figures");
    if (rest.length)
        print_line("sweat cluster has %s.", rest.data);
    buf_free(&rest);
    json_decref(types);
}

static void print_overview(const json_t *answer)
{
    const bool from_hub = text_equal(json_text_at(answer, "source"), "hub");

    print_queue(answer, from_hub);
    putchar('\n');
    print_free(answer);
    putchar('\n');
    consult_print_age(answer, "scheduler");
    if (!from_hub)
        puts("Verdicts need a hub. Without one, 'sweat run -- COMMAND' in a job gives its own.");
    printf("Next: %ssweat why ID, sweat cluster, sweat share, sweat --help\n",
           from_hub ? "sweat job ID, " : "");
}

static void print_what_works_anyway(void)
{
    static const struct cli_command *const commands[] = { &stat_command, &run_command,
                                                          &explain_command, &doctor_command };

    fputs("\nThese need neither a hub nor Slurm:\n", stderr);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stderr, "  %-14s %s\n", commands[i]->spec.name, commands[i]->spec.summary);
    fputs("\n'sweat --help' lists all commands.\n", stderr);
}

static int run_overview(struct options *options, const struct command_spec *spec)
{
    const struct view view = { overview_view.path, overview_view.parts, answer_without_hub,
                               overview_view.layout_is_optional };
    int status = EXIT_SUCCESS;
    json_t *answer = consult(options, spec, &view, NULL, "", &status);

    if (!answer && !options_get(options, "json"))
        print_what_works_anyway();
    if (!answer)
        return status;
    if (!cli_print_data(options, answer, NULL, NULL))
        print_overview(answer);
    cli_warn_if_stale(answer);
    json_decref(answer);
    return EXIT_SUCCESS;
}

const struct cli_command overview_command = {
    .spec = { .name = "sweat overview",
              .summary = "Show your jobs and what is free, in short. So does sweat alone.",
              .options = { flags, cli_hub_options },
              .examples = "  sweat\n"
                          "  sweat overview --json\n" },
    .run = run_overview,
};

/* sweat reclaim. */
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/print.h"

static const struct option_spec flags[] = {
    { "since", 'S', "TIME", NULL, "the audit record from TIME (7d)" },
    { "limit", 'n', "N", NULL, "only its newest N entries" },
    { "pending", 0, NULL, NULL, "only the jobs on their way" },
    { "verbose", 'v', NULL, NULL, "add each entry's evidence" },
    { 0 },
};

static const struct column job_columns[] = {
    { "job", "JOB", .kind = COLUMN_TEXT },
    { .key = "run" },
    { .key = "name" },
    { "user", "USER", .kind = COLUMN_TEXT },
    { .key = "account" },
    { .key = "partition" },
    { .key = "nodes" },
    { "state", "STATE", .kind = COLUMN_STATE },
    { "since", "SINCE", .kind = COLUMN_TIME, .spare = 2 },
    { "stage", "STAGE", .kind = COLUMN_TEXT },
    { .key = "next_action" },
    { "next_time", "NEXT STEP", .kind = COLUMN_TIME, .spare = 1, .is_optional = true },
    { "cancel_time", "CANCEL FROM", .kind = COLUMN_TIME, .is_optional = true },
    { "reason", "LEFT ALONE BECAUSE", .kind = COLUMN_NAME, .is_optional = true },
    { .key = "evidence" },
    { 0 },
};

static const struct column record_columns[] = {
    { .key = "id" },
    { "time", "TIME", .kind = COLUMN_TIME },
    { "job", "JOB", .kind = COLUMN_TEXT },
    { .key = "run" },
    { .key = "name" },
    { "user", "USER", .kind = COLUMN_TEXT },
    { .key = "account" },
    { .key = "partition" },
    { .key = "nodes" },
    { "state", "STATE", .kind = COLUMN_STATE, .spare = 1 },
    { .key = "since" },
    { .key = "mode" },
    { "action", "ACTION", .kind = COLUMN_TEXT },
    { "outcome", "OUTCOME", .kind = COLUMN_TEXT },
    { "reason", "REASON", .kind = COLUMN_NAME, .is_optional = true },
    { .key = "evidence" },
    { 0 },
};

static struct label time_of(const json_t *status, const char *key)
{
    return clock_duration_label(json_int_at(status, key));
}

static void print_mode(const json_t *status)
{
    const char *mode = json_text_at(status, "mode");
    const char *problem = json_text_at(status, "operator_problem");

    if (text_equal(mode, "off")) {
        print_line("Mode    off; an admin can start with mode = dry_run under [reclaim]");
        return;
    }
    print_line("Mode    %s: %s", mode,
               text_equal(mode, "dry_run") ? "what would be done is recorded, and nobody is told"
               : text_equal(mode, "warn")  ? "owners are warned, and no job is cancelled"
                                           : "owners are warned, and idle jobs are cancelled");
    print_line("Warn    after %s idle or hung, and again after %s",
               time_of(status, "warn_after").text, time_of(status, "warn_again_after").text);
    if (!text_equal(mode, "warn"))
        print_line("Cancel  after %s idle, at most %" PRId64 " an hour",
                   time_of(status, "cancel_after").text, json_int_at(status, "max_per_hour"));
    print_line("Rights  %s",
               !json_is_true(json_at(status, "polls_slurm"))
                   ? "this hub does not get its jobs from Slurm itself, so it does nothing"
               : json_is_true(json_at(status, "operator"))
                   ? "the hub has the operator rights in Slurm that cancelling needs"
               : *problem ? problem
                          : "cancelling needs operator rights in Slurm; they are not checked yet");
}

static void print_in_full(const json_t *item)
{
    print_line("%s  job %s of %s  %s: %s",
               clock_time_label(json_int_at(item, "time"), "%F %T %Z").text,
               json_text_at(item, "job"), json_text_at(item, "user"), json_text_at(item, "action"),
               json_text_at(item, "outcome"));
    print_detail("Why", json_text_at(item, "reason"));
    print_detail("Seen", json_text_at(item, "evidence"));
}

static void print_all(const struct options *options, const json_t *answer)
{
    const json_t *jobs = json_at(answer, "jobs");
    const json_t *items = json_at(answer, "items");
    const bool is_verbose = options_get(options, "verbose");

    print_mode(json_at(answer, "reclaim"));
    print_line("%s", "");
    print_line("On their way%s", json_array_size(jobs) ? "" : ": none");
    if (json_array_size(jobs))
        table_print(job_columns, jobs);
    if (options_get(options, "pending"))
        return;
    print_line("%s", "");
    print_line("Audit record%s", json_array_size(items) ? "" : ": nothing in this time");
    if (json_array_size(items) && !is_verbose)
        table_print(record_columns, items);
    for (size_t i = 0; is_verbose && i < json_array_size(items); i++)
        print_in_full(json_array_get(items, i));
}

static int run_reclaim(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "reclaims", NULL);
    const char *limit_text = options_get(options, "limit");
    const bool only_pending = options_get(options, "pending");
    int64_t limit = 0;
    const json_t *items;
    json_t *answer;

    if (limit_text && !number_parse(limit_text, 1, INT32_MAX, &limit))
        call.status = options_misuse(spec, "--limit: '%s' is not a number above 0", limit_text);
    cli_pass_time(&call, "since");
    answer = cli_list(&call, only_pending ? 1 : limit);
    if (!answer)
        return call.status;
    items = json_at(answer, only_pending ? "jobs" : "items");
    if (!cli_print_data(options, only_pending ? items : answer,
                        only_pending ? job_columns : record_columns, items))
        print_all(options, answer);
    cli_warn_if_stale(answer);
    json_decref(answer);
    return EXIT_SUCCESS;
}

const struct cli_command reclaim_command = {
    .spec = { .name = "sweat reclaim",
              .summary = "Show idle jobs on their way to being cancelled, and the audit record.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat reclaim\n"
                          "  sweat reclaim --since 30d --csv\n" },
    .run = run_reclaim,
};

/* sweat jobs, and sweat job. */
#include "base/log.h"
#include "base/number.h"
#include "cli/cli.h"
#include "cli/job_log.h"
#include "model/names.h"
#include "report/compare.h"
#include "report/print.h"

static const struct option_spec flags[] = {
    { "user", 'u', "NAMES", NULL, "only these users' jobs" },
    { "account", 'A', "NAMES", NULL, "only jobs of these accounts" },
    { "partition", 'p', "NAMES", NULL, "only jobs in these partitions" },
    { "state", 't', "STATES", NULL, "only jobs in these Slurm states: running,pending" },
    { "verdict", 0, "STATES", NULL, "only jobs with these verdicts: idle,unknown" },
    { "node", 'w', "NODES", NULL, "only jobs on these nodes: gpu[01-04]" },
    { "since", 'S', "TIME", NULL, "leave out jobs that ended before TIME (1d)" },
    { "until", 'E', "TIME", NULL, "leave out jobs that started after TIME" },
    { "sort", 0, "KEY", NULL, "by id, start, end, util, lost, user...; see sweat(1)" },
    { "reverse", 0, NULL, NULL, "sort the other way" },
    { "expand", 'r', NULL, NULL, "one row for each task of an array" },
    { "limit", 'n', "N", NULL, "at most N rows" },
    { 0 },
};

static int run_jobs(struct options *options, const struct command_spec *spec)
{
    static const char *const filters[] = { "user",  "account", "partition",
                                           "state", "verdict", "node" };
    const char *limit_text = options_get(options, "limit");
    struct call call = cli_path(options, spec, "jobs", NULL);
    int64_t limit = 0;
    json_t *answer;
    const json_t *items;

    if (limit_text && !number_parse(limit_text, 1, INT32_MAX, &limit))
        call.status = options_misuse(spec, "--limit: '%s' is not a number above 0", limit_text);
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        cli_pass(&call, filters[i]);
    cli_pass_time(&call, "since");
    cli_pass_time(&call, "until");
    cli_add(&call, "sort", options_get(options, "sort"));
    cli_add(&call, "reverse", options_get(options, "reverse") ? "true" : NULL);
    cli_add(&call, "expand", options_get(options, "expand") ? "true" : NULL);
    answer = cli_list(&call, limit);
    if (!answer)
        return call.status;
    items = json_at(answer, "items");
    if (!cli_print_data(options, items, print_job_columns, items)) {
        if (json_array_size(items))
            table_print(print_job_columns, items);
        else
            log_line("no jobs to show%s", options_get(options, "since")
                                              ? ""
                                              : " (--since looks further back than a day)");
    }
    cli_warn_if_stale(answer);
    json_decref(answer);
    return EXIT_SUCCESS;
}

const struct cli_command jobs_command = {
    .spec = { .name = "sweat jobs",
              .summary = "List jobs, and whether their GPUs are working.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat jobs --state running --sort lost\n"
                          "  sweat jobs --user alice --since 7d --csv\n" },
    .run = run_jobs,
};

static const struct option_spec job_flags[] = {
    { "compare", 0, "OTHER", NULL, "set it beside another job" },
    { "all", 0, NULL, NULL, "a row for every GPU or task, however many there are" },
    { "log", 0, NULL, NULL, "search the job's output for NCCL's network, and for errors" },
    { "log-file", 0, "FILE", NULL, "the same, in this file" },
    { 0 },
};

/* NULL on failure, which has been reported, with the exit status in *status. */
static json_t *fetch_report(struct options *options, const struct command_spec *spec,
                            const char *id, int *status)
{
    struct call call = cli_path(options, spec, "jobs/", id);
    struct job_ref ref;
    struct error err;
    json_t *report;

    if (job_ref_parse(id, &ref, &err) < 0)
        call.status = options_misuse(spec, "%s", err.message);
    report = cli_send(&call, "GET", NULL);
    *status = call.status;
    return report;
}

static int compare_with(struct options *options, const struct command_spec *spec, json_t *report)
{
    int status;
    json_t *other = fetch_report(options, spec, options_get(options, "compare"), &status);
    json_t *comparison = other ? compare_json(report, other) : NULL;

    if (other &&
        !cli_print_data(options, comparison, print_job_columns, json_at(comparison, "runs")))
        compare_print(comparison);
    json_decref(comparison);
    json_decref(other);
    return status;
}

static bool wants_log(const struct options *options)
{
    return options_get(options, "log") || options_get(options, "log-file");
}

static int run_job(struct options *options, const struct command_spec *spec)
{
    int status;
    json_t *report;

    if (wants_log(options) && (options_get(options, "compare") || options_get(options, "csv")))
        return options_misuse(spec, "--log goes with neither --compare nor --csv");
    report = fetch_report(options, spec, options->operands.items[0], &status);

    if (!report)
        return status;
    if (wants_log(options))
        job_log_add(report, options_get(options, "log-file"));
    if (options_get(options, "compare")) {
        status = compare_with(options, spec, report);
    } else if (!cli_print_data(options, report, print_gpu_columns, json_at(report, "gpus"))) {
        print_report_in_full(report, options_get(options, "all"));
        if (wants_log(options))
            job_log_print(report);
    }
    cli_warn_if_stale(report);
    json_decref(report);
    return status;
}

const struct cli_command job_command = {
    .spec = { .name = "sweat job",
              .operands = "ID",
              .summary = "Report on one job and each of its GPUs.",
              .options = { job_flags, cli_output_options, cli_hub_options },
              .examples = "  sweat job 4821\n"
                          "  sweat job 4821 --compare 4830\n"
                          "  sweat job 4821 --log\n"
                          "  sweat job 4821_7      one task of an array\n"
                          "  sweat job 4821+0      one component of a heterogeneous job\n" },
    .operand_count = 1,
    .run = run_job,
};

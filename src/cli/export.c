/* sweat export: reads the command line, and joins a source to the CSV. */
#include "cli/export.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/nearest.h"
#include "base/text.h"
#include "model/names.h"

static const struct option_spec flags[] = {
    { "job", 'j', "ID", NULL, "only what this job held, while it held it" },
    { "since", 'S', "TIME", NULL, "from TIME (1h, or the start of the job or recording)" },
    { "until", 'E', "TIME", NULL, "up to TIME (now)" },
    { "metric", 'm', "METRICS", NULL, "only these metrics, by name or pattern: 'gpu.mem_*'" },
    { "node", 'w', "NODES", NULL, "only these nodes: gpu[01-04]" },
    { "gpu", 0, "GPUS", NULL, "only these GPUs, by index, name or UUID" },
    { "period", 0, "SECONDS", NULL, "10, 60, 300, 3600 or 86400 (the finest there is)" },
    { "by", 0, "KIND", NULL, "combine GPUs for each node or job, or for the cluster" },
    { "output", 'o', "FILE", NULL, "write FILE, whole or not at all (stdout)" },
    { "csv", 0, NULL, NULL, "write CSV, as it does anyway" },
    { 0 },
};

/* NULL if the flag was not given. */
static char *joined(const struct options *options, const char *flag)
{
    struct buf values = { 0 };

    if (!options_get(options, flag))
        return NULL;
    options_join(options, flag, &values);
    return buf_take(&values);
}

static int refuse_metric(const struct command_spec *spec, const char *typed)
{
    struct strings known = { 0 };
    struct buf hint = { 0 };
    int status;

    metric_each (metric)
        strings_add(&known, metric_info(metric)->name);
    nearest_suggest(&hint, typed, &known);
    status = options_misuse(spec, "--metric: '%s' is not known%s", typed,
                            hint.length ? buf_text(&hint) : "; `sweat metrics` lists them");
    buf_free(&hint);
    strings_free(&known);
    return status;
}

/* The hub has a job's own metrics only for a job that is named. */
static int add_metrics(const struct command_spec *spec, const char *pattern, bool has_jobs,
                       struct export_request *request)
{
    bool is_known = false, is_added = false;

    metric_each (metric) {
        if (fnmatch(pattern, metric_info(metric)->name, 0) != 0)
            continue;
        is_known = true;
        if (has_jobs || metric_info(metric)->domain != DOMAIN_JOB)
            is_added = request->metrics[metric] = true;
    }
    if (!is_known)
        return refuse_metric(spec, pattern);
    return is_added ? OPTIONS_GO_ON
                    : options_misuse(spec, "%s is a job's: name one (--job ID)", pattern);
}

static int read_metrics(const struct options *options, const struct command_spec *spec,
                        struct export_request *request)
{
    char *list = joined(options, "metric");
    struct strings patterns = { 0 };
    int status = OPTIONS_GO_ON;

    strings_split(&patterns, list ? list : request->gpus ? "gpu.*" : "*", ", ");
    for (size_t i = 0; i < patterns.count && status == OPTIONS_GO_ON; i++)
        status = add_metrics(spec, patterns.items[i], request->job || request->paths, request);
    strings_free(&patterns);
    free(list);
    return status;
}

static int read_period(const struct options *options, const struct command_spec *spec,
                       struct export_request *request)
{
    const char *text = options_get(options, "period");

    if (!text)
        return OPTIONS_GO_ON;
    for (enum period period = 0; period < PERIOD_COUNT; period++) {
        if (clock_parse_duration(text, &request->period_ms) &&
            request->period_ms == period_ms(period))
            return OPTIONS_GO_ON;
    }
    return options_misuse(spec, "--period: '%s' is not 10, 60, 300, 3600 or 86400 seconds", text);
}

static int read_span(const struct options *options, const struct command_spec *spec,
                     struct span *span)
{
    int status;

    *span = (struct span){ -1, CLOCK_MAX_MS };
    status = cli_read_time(options, spec, "since", &span->from_ms);
    if (status == OPTIONS_GO_ON)
        status = cli_read_time(options, spec, "until", &span->to_ms);
    if (status == OPTIONS_GO_ON && span->from_ms > span->to_ms)
        status = options_misuse(spec, "--since is later than --until");
    return status;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;

    return path && stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* A lone operand that is no file may be a job, as it is for `sweat job`. */
static int read_source(const struct options *options, const struct command_spec *spec,
                       struct export_request *request)
{
    const struct strings *operands = &options->operands;
    struct error ignored;
    struct job_ref ref;

    request->job = options_get(options, "job");
    request->grouping = options_get(options, "by");
    /* That is how it is anyway, and a node's metrics could not be asked for so. */
    if (request->grouping && text_equal(request->grouping, "gpu"))
        request->grouping = NULL;
    if (operands->count == 1 && !request->job && access(operands->items[0], F_OK) < 0 &&
        job_ref_parse(operands->items[0], &ref, &ignored) == 0)
        request->job = operands->items[0];
    else if (operands->count)
        request->paths = operands;
    if (request->paths && (request->job || request->grouping))
        return options_misuse(spec, "--%s is for the hub's samples, and not for a recording",
                              request->job ? "job" : "by");
    vec_each (path, operands) {
        if (is_same_file(options_get(options, "output"), *path))
            return options_misuse(spec, "--output would replace the recording %s", *path);
    }
    return OPTIONS_GO_ON;
}

static int read_request(const struct options *options, const struct command_spec *spec,
                        struct export_request *request)
{
    int status;

    /* An empty filter, as from an unset variable, must not pass for none. */
    vec_each (given, &options->given) {
        if (given->spec->argument && !given->spec->setting &&
            !given->value[strspn(given->value, ", ")])
            return options_misuse(spec, "--%s is empty", given->spec->name);
    }
    request->nodes = joined(options, "node");
    request->gpus = joined(options, "gpu");
    status = read_source(options, spec, request);
    if (status == OPTIONS_GO_ON)
        status = read_span(options, spec, &request->span);
    if (status == OPTIONS_GO_ON)
        status = read_period(options, spec, request);
    return status == OPTIONS_GO_ON ? read_metrics(options, spec, request) : status;
}

static int write_export(const struct export_request *request, struct options *options)
{
    struct error err;
    struct export_csv *csv = export_csv_open(options_get(options, "output"), &err);
    int status = EXIT_FAILURE;

    if (csv && !request->paths)
        status = export_from_hub(request, &options->settings, csv, &err);
    else if (csv && export_from_recordings(request, csv, &err) == 0)
        status = EXIT_SUCCESS;
    if (status == EXIT_SUCCESS && export_csv_finish(csv, &err) < 0)
        status = EXIT_FAILURE;
    if (status == EXIT_SUCCESS && !export_csv_rows(csv))
        log_line("there are no such samples, so the export has only its heading");
    export_csv_close(csv);
    if (status != EXIT_SUCCESS)
        log_line("%s", err.message);
    return status;
}

static int run_export(struct options *options, const struct command_spec *spec)
{
    struct export_request request = { 0 };
    int status = read_request(options, spec, &request);

    if (status == OPTIONS_GO_ON)
        status = write_export(&request, options);
    free(request.nodes);
    free(request.gpus);
    return status;
}

const struct cli_command export_command = {
    .spec = { .name = "sweat export",
              .operands = "[FILE...]",
              .summary = "Write the samples of a job, a time range or recordings as tidy CSV.",
              .options = { flags, cli_hub_options },
              .examples = "  sweat export --job 4821 -o 4821.csv\n"
                          "  sweat export --since 7d --period 300 --metric gpu.util,gpu.power\n"
                          "  sweat export --metric 'gpu.*' train.swf\n" },
    .optional_count = INT32_MAX,
    .run = run_export,
};

/* sweat explain. */
#include "cli/explain.h"

#include <math.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/explain_run.h"
#include "model/hostlist.h"
#include "report/print.h"
#include "report/report.h"

static void warn(json_t *report, const struct merge *merge, const struct merged_file *file,
                 const char *text)
{
    char *line = merge->files.count > 1 ? xasprintf("%s: %s", file->path, text) : xstrdup(text);

    json_array_append_new(json_object_get(report, "warnings"), json_text(line));
    free(line);
}

static bool overlaps_another(const struct merge *merge, const struct merged_file *file)
{
    vec_each (other, &merge->files) {
        if (other != file && span_length_ms(span_intersect(other->span, file->span)))
            return true;
    }
    return merge->files.count == 1;
}

static void add_files(json_t *report, const struct merge *merge)
{
    json_t *files = json_put_array(report, "files");

    json_put_array(report, "warnings");
    vec_each (file, &merge->files) {
        const struct input_facts *facts = input_facts(file->input);
        json_t *item = json_append_object(files);

        json_put_text(item, "path", file->path);
        json_put_text(item, "format", facts->format);
        json_put_measure(item, "interval",
                         facts->interval_ms ? (double)facts->interval_ms / SECOND_MS : NAN);
        vec_each (warning, &facts->warnings)
            warn(report, merge, file, *warning);
        if (file->late_ms > 2 * WINDOW_MS) {
            char *text = xasprintf("%s of readings came out of order, and were left out.",
                                   clock_duration_label(file->late_ms / SECOND_MS).text);

            warn(report, merge, file, text);
            free(text);
        }
        if (!facts->has_clock && facts->interval_ms >= 100 * SECOND_MS)
            warn(report, merge, file,
                 "If its times are not in seconds, name their unit in the header, as in time_ms.");
        if (!overlaps_another(merge, file))
            warn(report, merge, file,
                 "It shares no time with the others, but is joined with them.");
        else if (!facts->has_clock && merge->files.count > 1)
            warn(report, merge, file, "It has no dates, and is taken to start with the others.");
    }
}

static void note_missed_nodes(json_t *report, const struct told_run *told)
{
    struct strings expected = { 0 };
    struct buf missed = { 0 };
    struct error ignored;

    hostlist_expand(told->run.job.nodes, &expected, &ignored);
    vec_each (name, &expected) {
        if (!map_get(&told->positions, *name))
            buf_join(&missed, ", ", *name);
    }
    if (missed.length)
        report_note(report, "No recording covers these nodes of the job: %s.", missed.data);
    strings_free(&expected);
    buf_free(&missed);
}

static void note_coarseness(json_t *report, const struct merge *merge)
{
    vec_each (file, &merge->files) {
        const int64_t interval_ms = input_facts(file->input)->interval_ms;

        if (interval_ms >= WINDOW_MS * 3 / 4) {
            report_note(
                report,
                "Samples are %s apart, so short bursts can be missed, and look like idleness.",
                clock_duration_label(interval_ms / SECOND_MS).text);
            return;
        }
    }
}

static void count_from(json_t *item, int64_t origin_s)
{
    static const char *const keys[] = { "start", "end" };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (json_is_integer(json_at(item, keys[i])))
            json_put_int(item, keys[i], json_int_at(item, keys[i]) - origin_s);
    }
}

/* What the files do not tell is null. */
static void drop_made_up(json_t *report, const struct told_run *told, bool has_clock)
{
    static const char *const of_slurm[] = { "id", "run", "raw_id", "submit" };
    const struct job *job = &told->run.job;
    json_t *item;
    size_t i;

    for (i = 0; !job->job_id && i < COUNT_OF(of_slurm); i++)
        json_object_set_new(report, of_slurm[i], json_null());
    json_array_foreach (json_at(report, "gpus"), i, item) {
        if (!job->job_id)
            json_object_set_new(item, "job", json_null());
    }
    if (text_equal(job->state, "ENDED"))
        json_object_set_new(report, "state", json_null());
    json_put_int_if(report, "cpu_count", job->cpu_count, job->cpu_count);
    json_put_bool(report, "has_clock", has_clock);
    if (has_clock)
        return;
    count_from(report, job->start_s);
    count_from(json_at(report, "timeline"), job->start_s);
    json_array_foreach (json_at(report, "findings"), i, item)
        count_from(item, job->start_s);
}

static json_t *make_report(struct told_run *told, const struct merge *merge)
{
    struct summary summary = told_run_finish(told);
    const struct run_view view = { &told->run, &summary, told->span.to_ms,
                                   .incidents = &told->incidents };
    json_t *report = report_json(&view, 1, false, told->rules);

    drop_made_up(report, told, merge->has_clock);
    add_files(report, merge);
    note_missed_nodes(report, told);
    vec_each (note, &told->notes)
        report_note(report, "%s", *note);
    note_coarseness(report, merge);
    summary_free(&summary);
    return report;
}

static int fit_rules(struct rules *rules, const struct merge *merge, struct error *err)
{
    vec_each (file, &merge->files) {
        const struct input_facts *facts = input_facts(file->input);

        if (facts->interval_ms > HOUR_MS)
            return error_set(err, "%s: its samples are %s apart, which is too far to judge by",
                             file->path, clock_duration_label(facts->interval_ms / SECOND_MS).text);
        rules->sample_ms = max64(rules->sample_ms, facts->interval_ms);
    }
    return 0;
}

json_t *explain_files(const struct strings *paths, const struct input_options *options,
                      const struct rules *rules, struct error *err)
{
    struct rules fitted = *rules;
    struct told_run told = { .rules = &fitted };
    struct merge merge;
    json_t *report = NULL;
    int result = merge_open(&merge, paths, options, err);

    if (result == 0)
        result = fit_rules(&fitted, &merge, err);
    if (result == 0)
        result = told_run_read(&told, &merge, err);
    if (result == 0 && told.has_util)
        report = make_report(&told, &merge);
    else if (result == 0)
        error_set(err, "%s%s no reading of a GPU's utilisation", paths->items[0],
                  paths->count > 1 ? " and the rest have" : " has");
    told_run_free(&told);
    merge_close(&merge);
    return report;
}

static const struct option_spec flags[] = {
    { "columns", 0, "NAMES", NULL,
      "the columns of a log with no header, as nvidia-smi names them" },
    { "interval", 'i', "TIME", NULL,
      "between samples, in a log with no times (1s): 0.5, 100ms, 1m" },
    { "all", 0, NULL, NULL, "a row for every GPU, however many there are" },
    { 0 },
};

static bool parse_interval(const char *text, int64_t *interval_ms)
{
    char *unit;
    const double number = strtod(text, &unit);

    if (number > 0 && number < 1e9 && (!*unit || text_list_has("s,ms", unit)))
        *interval_ms = llround(number * (*unit == 'm' ? 1 : SECOND_MS));
    else if (!clock_parse_duration(text, interval_ms))
        return false;
    return *interval_ms > 0 && *interval_ms <= HOUR_MS;
}

static int run(struct options *options, const struct command_spec *spec)
{
    const char *interval = options_get(options, "interval");
    struct input_options reading = { .columns = options_get(options, "columns") };
    struct error err;
    const json_t *warning;
    json_t *report;
    size_t i;

    if (interval && !parse_interval(interval, &reading.interval_ms))
        return options_misuse(spec, "--interval: '%s' is not a time from 1ms to 1h", interval);
    report = explain_files(&options->operands, &reading, &options->settings.rules, &err);
    if (!report) {
        log_line("%s", err.message);
        return EXIT_FAILURE;
    }
    json_array_foreach (json_at(report, "warnings"), i, warning)
        log_line("%s", json_string_value(warning));
    if (!cli_print_data(options, report, print_gpu_columns, json_at(report, "gpus")))
        print_report_in_full(report, options_get(options, "all"));
    json_decref(report);
    return EXIT_SUCCESS;
}

const struct cli_command explain_command = {
    .spec = { .name = "sweat explain",
              .operands = "FILE...",
              .summary = "Report on recordings, or on logs of nvidia-smi or dcgmi.",
              .options = { flags, cli_output_options },
              .examples = "  sweat explain gpu.csv\n"
                          "  sweat explain sweat-4821-*.swf      one job's nodes together\n"
                          "  nvidia-smi dmon -c 300 | sweat explain -\n"
                          "  sweat explain --columns timestamp,utilization.gpu bare.csv\n" },
    .operand_count = 1,
    .optional_count = INT32_MAX,
    .run = run,
};

/* sweat why. */
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/consult.h"
#include "model/names.h"
#include "outlook/why.h"
#include "report/print.h"
#include "report/print_why.h"
#include "slurm/ask.h"

static const struct option_spec flags[] = {
    { "raw", 0, NULL, NULL, "add the output of `scontrol show job`" },
    { "direct", 0, NULL, NULL, "ask Slurm, even if there is a hub" },
    { 0 },
};

/* It is run by the caller and never by the hub, so Slurm decides what they may see. */
static int add_raw(const struct options *options, json_t *answer, struct error *err)
{
    struct asker asker = { options->settings.slurm.timeout_ms, .stop_flag = -1 };
    char *id = xasprintf("%lld", (long long)json_int_at(answer, "job.raw_id"));
    const char *const argv[] = { "scontrol", "show", "job", id, NULL };
    struct buf text = { 0 };
    int result;

    ask_drop_filters();
    unsetenv("SLURM_TIME_FORMAT"); /* Asking Slurm directly has set it to Unix seconds. */
    result = ask_text(&asker, argv, &text, err);
    json_put_text(answer, "raw", result == 0 ? buf_text(&text) : NULL);
    buf_free(&text);
    free(id);
    return result;
}

static void print_raw(const char *text)
{
    for (const char *line = text; *line; line = text_next_line(line)) {
        if (line == text)
            putchar('\n');
        if (line[strspn(line, " \n")])
            print_line("%.*s", (int)strcspn(line, "\n"), line);
    }
}

static int run_why(struct options *options, const struct command_spec *spec)
{
    const char *id = options->operands.items[0];
    int status = EXIT_SUCCESS;
    struct job_ref ref;
    struct error err;
    json_t *answer;

    if (job_ref_parse(id, &ref, &err) < 0)
        return options_misuse(spec, "%s", err.message);
    answer = consult(options, spec, &why_view, id, "", &status);
    if (!answer)
        return status;
    if (options_get(options, "raw") && add_raw(options, answer, &err) < 0)
        status = EXIT_FAILURE;
    if (!cli_print_data(options, answer, NULL, NULL)) {
        print_why(answer);
        putchar('\n');
        consult_print_age(answer, "scheduler");
        print_raw(json_text_at(answer, "raw"));
    }
    cli_warn_if_stale(answer);
    if (status != EXIT_SUCCESS)
        log_line("--raw: %s", err.message);
    json_decref(answer);
    return status;
}

const struct cli_command why_command = {
    .spec = { .name = "sweat why",
              .operands = "JOB",
              .summary = "Tell why a job is waiting, and what would start it sooner.",
              .options = { flags, cli_json_option, cli_hub_options },
              .examples = "  sweat why 4821\n"
                          "  sweat why 4821_7      one task of an array\n"
                          "  sweat why 4821 --raw\n" },
    .operand_count = 1,
    .run = run_why,
};

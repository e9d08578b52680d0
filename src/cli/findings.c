/* sweat findings. */
#include <ctype.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/print.h"

#define PLACES_SHOWN 4

static const struct option_spec flags[] = {
    { "kind", 'k', "KINDS", NULL, "only these, such as backlog or xid" },
    { 0 },
};

static const struct column columns[] = {
    { .key = "kind" },         { .key = "job" },
    { .key = "nodes" },        { .key = "gpus" },
    { .key = "start" },        { .key = "end" },
    { .key = "lost_seconds" }, { .key = "evidence" },
    { .key = "advice" },       { 0 },
};

static void write_subject(struct buf *out, const json_t *finding)
{
    const json_t *gpus = json_at(finding, "gpus");
    const json_t *places = json_array_size(gpus) ? gpus : json_at(finding, "nodes");

    for (size_t i = 0; i < json_array_size(places) && i < PLACES_SHOWN; i++)
        buf_join(out, ", ", json_string_value(json_array_get(places, i)));
    if (json_array_size(places) > PLACES_SHOWN)
        buf_printf(out, " and %zu more", json_array_size(places) - PLACES_SHOWN);
    if (*json_text_at(finding, "job"))
        buf_printf(out, "%sjob %s", out->length ? "   " : "", json_text_at(finding, "job"));
}

void cli_print_finding(const json_t *finding)
{
    const double lost_s = json_number_at(finding, "lost_seconds");
    struct buf subject = { 0 };
    struct label kind;

    write_subject(&subject, finding);
    text_copy(kind.text, sizeof(kind.text), json_text_at(finding, "kind"));
    for (char *at = kind.text; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    print_line("%s  %s   since %s", kind.text, subject.length ? subject.data : "the cluster",
               clock_time_label(json_int_at(finding, "start"), "%F %R %Z").text);
    print_detail("Seen", json_text_at(finding, "evidence"));
    print_detail("Try", json_text_at(finding, "advice"));
    if (lost_s > 0)
        print_line("  Lost   %.*f GPU-hours", lost_s < 3600 ? 2 : 1, lost_s / 3600);
    buf_free(&subject);
}

static int run_findings(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "findings", NULL);
    const json_t *items;
    json_t *answer;

    cli_pass(&call, "kind");
    answer = cli_list(&call, 0);
    if (!answer)
        return call.status;
    items = json_at(answer, "items");
    if (!cli_print_data(options, items, columns, items)) {
        if (!json_array_size(items))
            log_line("no findings to show");
        for (size_t i = 0; i < json_array_size(items); i++) {
            if (i)
                putchar('\n');
            cli_print_finding(json_array_get(items, i));
        }
    }
    cli_warn_if_stale(answer);
    json_decref(answer);
    return EXIT_SUCCESS;
}

const struct cli_command findings_command = {
    .spec = { .name = "sweat findings",
              .summary = "List what is wrong now with the cluster, its nodes and running jobs.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat findings\n"
                          "  sweat findings --kind stranded_gpus,repeat_offender --json\n" },
    .run = run_findings,
};

/* sweat alert digest. */
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "report/print.h"

static const struct option_spec flags[] = {
    { "until", 'E', "TIME", NULL, "the seven days up to TIME (now)" },
    { 0 },
};

static void write_held(struct buf *cell, const json_t *item)
{
    buf_puts(cell, units_hours_label(json_number_at(item, "gpu_seconds")).text);
}

static void write_lost(struct buf *cell, const json_t *item)
{
    buf_puts(cell, units_hours_label(json_number_at(item, "lost_seconds")).text);
}

static const struct column columns[] = {
    { "user", "USER", .kind = COLUMN_TEXT },
    { "gpu_seconds", "GPU-HOURS", COLUMN_FIGURE, .write = write_held },
    { "lost_seconds", "LOST", COLUMN_FIGURE, .write = write_lost },
    { "change.cause", "CAUSE", .kind = COLUMN_TEXT },
    { "change.job", "AS IN JOB", .kind = COLUMN_TEXT },
    { "withheld", "NO MAIL, SINCE", COLUMN_TEXT, .is_optional = true },
    { .key = "evidence" },
    { .key = "advice" },
    { 0 },
};

static void print_mail(const json_t *message)
{
    print_line("To: %s", json_text_at(message, "user"));
    print_line("Subject: %s", json_text_at(message, "summary"));
    putchar('\n');
    for (const char *line = json_text_at(message, "text"); *line; line = text_next_line(line))
        print_line("%.*s", (int)strcspn(line, "\n"), line);
    if (*json_text_at(message, "diagnosis")) {
        putchar('\n');
        print_line("%s", json_text_at(message, "diagnosis"));
    }
    print_detail("Seen", json_text_at(message, "evidence"));
    print_detail("Try", json_text_at(message, "advice"));
    print_detail("More", json_text_at(message, "command"));
    fflush(stdout);
    if (*json_text_at(message, "withheld"))
        log_line("this would not be sent: %s", json_text_at(message, "withheld"));
}

static void print_preview(const json_t *preview)
{
    const json_t *items = json_at(preview, "items");

    if (!json_array_size(items))
        log_line("no GPUs were held in those seven days, so there would be no mail");
    else if (json_array_size(items) == 1)
        print_mail(json_array_get(items, 0));
    else
        table_print(columns, items);
    fflush(stdout);
    if (json_int_at(preview, "due"))
        log_line("the next weekly mail is due on %s",
                 clock_time_label(json_int_at(preview, "due"), "%a %F at %R %Z").text);
    else
        log_line("the weekly mail is off; [digest] in sweat.conf(5) turns it on");
}

static int run_digest(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "alerts/digests",
                                options->operands.count ? options->operands.items[0] : NULL);
    json_t *preview;

    call.is_errand = true;
    cli_pass_time(&call, "until");
    preview = cli_send(&call, "GET", NULL);
    if (!preview)
        return call.status;
    if (!cli_print_data(options, preview, columns, json_at(preview, "items")))
        print_preview(preview);
    json_decref(preview);
    return EXIT_SUCCESS;
}

const struct cli_command alert_digest_command = {
    .spec = { .name = "sweat alert digest",
              .operands = "[USER]",
              .summary = "Show the weekly mail on lost GPU-hours, without sending it.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat alert digest\n"
                          "  sweat alert digest alice --until 2026-03-02\n" },
    .optional_count = 1,
    .run = run_digest,
};

/* sweat signal read and write. */
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/signal_child.h"

/* Returns OPTIONS_GO_ON, or the exit status. count is how many operands there must be. */
static int parse_operands(const struct options *options, const struct command_spec *spec,
                          size_t count, struct signal_request *request)
{
    static const char *const names[] = { "NAME", "DOMAIN", "INDEX", "VALUE" };
    struct error err;

    if (options->operands.count < count)
        return options_misuse(spec, "%s is missing; write %s", names[options->operands.count],
                              spec->operands);
    if (signal_parse_request(options->operands.items, request, &err) < 0)
        return options_misuse(spec, "%s", err.message);
    if (request->index == SIGNAL_EVERY_INDEX)
        return options_misuse(spec, "only a session takes '*'; 'board 0' stands for all GPUs");
    return OPTIONS_GO_ON;
}

static int run_read(struct options *options, const struct command_spec *spec)
{
    struct signal_request request = { 0 };
    int status = parse_operands(options, spec, 3, &request);
    struct signal_child child;
    double value;
    int result;

    if (status != OPTIONS_GO_ON)
        return status;
    child = signal_child_start(&options->settings);
    signal_child_expect(&child, request.info);
    result = signal_child_call(&child, ACTION_READ, &request, &value);
    status = result < 0 ? signal_child_report(&child, result, NULL) : EXIT_SUCCESS;
    if (result == 0)
        puts(signal_value_label(request.info, value).text);
    signal_child_stop(&child);
    return status;
}

const struct cli_command signal_read_command = {
    .spec = { .name = "sweat signal read",
              .operands = "NAME DOMAIN INDEX",
              .summary = "Print a signal's value for one GPU, or for the board: all of them.",
              .examples = "  sweat signal read GPU_POWER board 0\n"
                          "  sweat signal read DCGM::SM_ACTIVE gpu 1\n" },
    .optional_count = 3,
    .run = run_read,
};

static int run_write(struct options *options, const struct command_spec *spec)
{
    struct signal_request request = { 0 };
    int status = parse_operands(options, spec, 4, &request);
    struct signal_child child;
    const char *text;
    double value = 0;
    bool reset;
    int result;

    if (status != OPTIONS_GO_ON)
        return status;
    text = options->operands.items[3];
    reset = text_equal(text, "default");
    if (!reset && !signal_parse_number(text, &value))
        return options_misuse(spec, "'%s' is not a value; write a number such as 0.5, or 'default'",
                              text);
    child = signal_child_start(&options->settings);
    result = signal_child_call(&child, reset ? ACTION_RESET : ACTION_WRITE, &request, &value);
    if (result == 0)
        result = signal_child_call(&child, ACTION_KEEP, &request, NULL);
    status = result < 0 ? signal_child_report(&child, result, NULL) : EXIT_SUCCESS;
    if (result == 0 && signal_is_of_dcgm(request.info))
        log_line("kept for your later 'sweat signal' commands and libsweat; sweat-agent has its "
                 "own watch");
    signal_child_stop(&child);
    return status;
}

const struct cli_command signal_write_command = {
    .spec = { .name = "sweat signal write",
              .operands = "NAME DOMAIN INDEX VALUE",
              .summary = "Set a control, or put it back with the value 'default'.",
              .examples = "  sweat signal write DCGM::FIELD_UPDATE_RATE board 0 0.5\n"
                          "  sweat signal write DCGM::FIELD_UPDATE_RATE board 0 default\n"
                          "  sudo sweat signal write GPU_POWER_LIMIT_CONTROL gpu 0 300\n" },
    .optional_count = 4,
    .run = run_write,
};

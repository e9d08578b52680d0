/* sweat alert test. */
#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/alert.h"

#define ASK_EVERY_MS 200
#define TIMEOUT_MS (30 * SECOND_MS)

static const struct option_spec flags[] = {
    { "wait", 0, "DURATION", NULL, "how long to wait for the deliveries (1m)" },
    { 0 },
};

/* A first attempt tells whether the channel works. */
static bool is_settled(const json_t *delivery)
{
    return json_int_at(delivery, "attempts") ||
           (*json_text_at(delivery, "status") &&
            !text_equal(json_text_at(delivery, "status"), "waiting"));
}

/* Puts each delivery, as it stands in the end, in its item's place. */
static int follow(struct client *client, json_t *items, int64_t wait_ms, struct error *err)
{
    const int64_t deadline_ms = clock_steady_ms() + wait_ms;

    for (;;) {
        bool is_done = true;

        for (size_t i = 0; i < json_array_size(items); i++) {
            json_t *delivery = json_array_get(items, i);
            char path[64];

            if (is_settled(delivery))
                continue;
            snprintf(path, sizeof(path), "/api/v1/alerts/deliveries/%" PRId64,
                     json_int_at(delivery, "id"));
            delivery = client_call(client, "GET", path, NULL, err);
            if (!delivery)
                return -1;
            is_done &= is_settled(delivery);
            json_array_set_new(items, i, delivery);
        }
        if (is_done || clock_steady_ms() >= deadline_ms)
            return 0;
        clock_sleep_ms(ASK_EVERY_MS);
    }
}

static bool has_arrived(const json_t *delivery)
{
    return text_equal(json_text_at(delivery, "status"), "sent");
}

static void write_outcome(struct buf *cell, const json_t *delivery)
{
    const char *recipients = json_text_at(delivery, "recipients");

    if (has_arrived(delivery))
        buf_printf(cell, "delivered%s%s", *recipients ? " to " : "", recipients);
    else if (is_settled(delivery))
        buf_printf(cell, "failed: %s", json_text_at(delivery, "error"));
    else
        buf_puts(cell, "still waiting; see `sweat alert deliveries`");
}

static int report(const struct options *options, const json_t *items)
{
    static const struct column columns[] = {
        { .key = "id" },
        { "channel", "CHANNEL", .kind = COLUMN_TEXT },
        { "status", "OUTCOME", .write = write_outcome },
        { .key = "recipients" },
        { .key = "error" },
        { 0 },
    };
    bool is_good = json_array_size(items);

    if (!cli_print_data(options, items, columns, items) && json_array_size(items))
        table_print(columns, items);
    for (size_t i = 0; i < json_array_size(items); i++)
        is_good &= has_arrived(json_array_get(items, i));
    return is_good ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_test(struct options *options, const struct command_spec *spec)
{
    const char *wait_text = options_get(options, "wait");
    struct call call = cli_path(options, spec, "alerts/tests", options->operands.items[0]);
    int64_t wait_ms = MINUTE_MS;
    struct client *client;
    struct error err;
    json_t *answer;

    if (wait_text && !clock_parse_duration(wait_text, &wait_ms))
        call.status =
            options_misuse(spec, "--wait: '%s' is not a duration, such as 30s", wait_text);
    answer = cli_send(&call, "POST", NULL);
    if (!answer)
        return call.status;
    alert_print_notes(answer);
    client = cli_connect(&options->settings, TIMEOUT_MS, &err);
    if (client && follow(client, json_at(answer, "items"), wait_ms, &err) == 0) {
        call.status = report(options, json_at(answer, "items"));
    } else {
        log_line("the test was posted, but its outcome is not known: %s", err.message);
        call.status = EXIT_FAILURE;
    }
    client_close(client);
    json_decref(answer);
    return call.status;
}

const struct cli_command alert_test_command = {
    .spec = { .name = "sweat alert test",
              .operands = "NAME",
              .summary = "Send a test message to a rule's channels, and tell how each went.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat alert test hung-job\n" },
    .operand_count = 1,
    .run = run_test,
};

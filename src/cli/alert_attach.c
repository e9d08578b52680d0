/* sweat alert attach, detach and silence. */
#include "cli/alert.h"

static const struct option_spec attach_flags[] = {
    { "notify", 0, "CHANNEL", NULL, "tell this channel here, in place of the rule's" },
    { "notify-file", 0, "FILE", NULL, "likewise, one a line; - is stdin" },
    { 0 },
};

static int run_attach(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "alerts/attachments", options->operands.items[0]);
    json_t *body = json_object();

    json_put_text(body, "target", options->operands.items[1]);
    call.status = alert_put_channels(body, options, spec);
    json_decref(alert_send(&call, "POST", body));
    return call.status;
}

const struct cli_command alert_attach_command = {
    .spec = { .name = "sweat alert attach",
              .operands = "NAME TARGET",
              .summary =
                  "Apply a rule to cluster, or a partition:, node:, account:, user: or job:.",
              .options = { attach_flags, cli_json_option, cli_hub_options },
              .examples = "  sweat alert attach hung-job job:4821\n"
                          "  sweat alert attach low-utilisation partition:gpu --notify mail:owner\n"
                          "  sweat alert attach lost-gpu cluster --notify mail:ops@example.org\n" },
    .operand_count = 2,
    .run = run_attach,
};

static const struct option_spec detach_flags[] = {
    { "user", 'u', "USER", NULL, "the attachment that this user made; for admins" },
    { 0 },
};

static int run_detach(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "alerts/attachments", options->operands.items[0]);

    cli_add(&call, "target", options->operands.items[1]);
    cli_pass(&call, "user");
    json_decref(alert_send(&call, "DELETE", NULL));
    return call.status;
}

const struct cli_command alert_detach_command = {
    .spec = { .name = "sweat alert detach",
              .operands = "NAME TARGET",
              .summary = "Take a rule off a target. Its alerts there resolve.",
              .options = { detach_flags, cli_json_option, cli_hub_options },
              .examples = "  sweat alert detach hung-job job:4821\n" },
    .operand_count = 2,
    .run = run_detach,
};

static const struct option_spec silence_flags[] = {
    { "for", 0, "DURATION", NULL, "how long: 2h, 3d" },
    { "comment", 0, "TEXT", NULL, "why" },
    { "lift", 0, NULL, NULL, "end the silence now" },
    { "user", 'u', "USER", NULL, "with --lift, this user's silence; for admins" },
    { 0 },
};

static int check_silence(const struct options *options, const struct command_spec *spec)
{
    const bool lifts = options_get(options, "lift");

    if (lifts && (options_get(options, "for") || options_get(options, "comment")))
        return options_misuse(spec, "--lift takes neither --for nor --comment");
    if (!lifts && options_get(options, "user"))
        return options_misuse(spec, "--user goes with --lift; to silence a user's jobs, name the "
                                    "target user:NAME");
    if (!lifts && !options_get(options, "for"))
        return options_misuse(spec, "say how long with --for, or end a silence with --lift");
    return 0;
}

static int run_silence(struct options *options, const struct command_spec *spec)
{
    const char *target = options->operands.count > 1 ? options->operands.items[1] : "cluster";
    struct call call = cli_path(options, spec, "alerts/silences", options->operands.items[0]);
    json_t *body = NULL;

    call.status = check_silence(options, spec);
    if (options_get(options, "lift")) {
        cli_add(&call, "target", target);
        cli_pass(&call, "user");
    } else {
        body = json_object();
        json_object_set_new(body, "target", json_text(target));
        json_put_text(body, "for", options_get(options, "for"));
        json_put_text(body, "comment", options_get(options, "comment"));
    }
    json_decref(alert_send(&call, body ? "POST" : "DELETE", body));
    return call.status;
}

const struct cli_command alert_silence_command = {
    .spec = { .name = "sweat alert silence",
              .operands = "NAME [TARGET]",
              .summary = "Hold back a rule's messages for a while, everywhere or at one target.",
              .options = { silence_flags, cli_json_option, cli_hub_options },
              .examples =
                  "  sweat alert silence silent-agent node:gpu07 --for 2d --comment 'new board'\n"
                  "  sweat alert silence silent-agent node:gpu07 --lift\n" },
    .operand_count = 1,
    .optional_count = 1,
    .run = run_silence,
};

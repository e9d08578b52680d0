/* sweat token add, list and rm. */
#include "base/log.h"
#include "cli/cli.h"
#include "report/print.h"

static const struct option_spec add_flags[] = {
    { "role", 0, "ROLE", NULL, "user, admin, agent or scheduler (user)" },
    { "user", 0, "USER", NULL, "whose jobs a user's token shows (NAME)" },
    { "signing", 0, NULL, NULL, "make a key for Tencent Cloud Monitor's API instead" },
    { 0 },
};

/* As the makers' clients read them from the environment. */
static void print_key(const json_t *key)
{
    print_line("TENCENTCLOUD_SECRET_ID=%s", json_text_at(key, "secret_id"));
    print_line("TENCENTCLOUD_SECRET_KEY=%s", json_text_at(key, "secret_key"));
}

static int run_add(struct options *options, const struct command_spec *spec)
{
    const char *role = options_get(options, "role");
    const bool signs = options_get(options, "signing");
    struct call call = cli_path(options, spec, "tokens", NULL);
    json_t *body = json_object();
    json_t *token;

    json_put_text(body, "name", options->operands.items[0]);
    json_put_text(body, "role", role ? role : "user");
    json_put_text(body, "user", options_get(options, "user"));
    json_put_bool(body, "signing", signs);
    token = cli_send(&call, "POST", body);
    json_decref(body);
    if (!token)
        return call.status;
    if (signs && !json_at(token, "secret_key")) {
        log_line("this hub is too old for signing keys, and made a token; remove that with "
                 "`sweat token rm %s`",
                 json_text_at(token, "name"));
        call.status = EXIT_FAILURE;
    } else if (!cli_print_data(options, token, NULL, NULL)) {
        if (signs)
            print_key(token);
        else
            print_line("%s", json_text_at(token, "token"));
        log_line("keep this %s %s: it cannot be shown again", json_text_at(token, "role"),
                 signs ? "key" : "token");
    }
    json_decref(token);
    return call.status;
}

const struct cli_command token_add_command = {
    .spec = { .name = "sweat token add",
              .operands = "NAME",
              .summary = "Make a token, and print it once. For admins.",
              .options = { add_flags, cli_json_option, cli_hub_options },
              .examples = "  sweat token add alice\n"
                          "  sweat token add rack7 --role agent > rack7.token\n"
                          "  sweat token add scripts --user alice --signing --json\n" },
    .operand_count = 1,
    .run = run_add,
};

static int run_list(struct options *options, const struct command_spec *spec)
{
    static const struct column columns[] = {
        { "name", "NAME", .kind = COLUMN_TEXT },
        { "role", "ROLE", .kind = COLUMN_TEXT },
        { "user", "USER", .kind = COLUMN_TEXT },
        { "created", "MADE", .kind = COLUMN_TIME },
        { "secret_id", "SECRET ID", .kind = COLUMN_TEXT, .is_optional = true },
        { 0 },
    };
    struct call call = cli_path(options, spec, "tokens", NULL);
    json_t *answer = cli_list(&call, 0);
    const json_t *items = json_at(answer, "items");

    if (!answer)
        return call.status;
    if (!cli_print_data(options, items, columns, items))
        table_print(columns, items);
    json_decref(answer);
    return EXIT_SUCCESS;
}

const struct cli_command token_list_command = {
    .spec = { .name = "sweat token list",
              .summary = "List the tokens, without their secrets. For admins.",
              .options = { cli_output_options, cli_hub_options },
              .examples = "  sweat token list\n" },
    .run = run_list,
};

static int run_rm(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "tokens/", options->operands.items[0]);

    json_decref(cli_send(&call, "DELETE", NULL));
    return call.status;
}

const struct cli_command token_rm_command = {
    .spec = { .name = "sweat token rm",
              .operands = "NAME",
              .summary = "Remove a token, with immediate effect. For admins.",
              .options = { cli_hub_options },
              .examples = "  sweat token rm alice\n" },
    .operand_count = 1,
    .run = run_rm,
};

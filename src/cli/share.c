/* sweat share. */
#include "outlook/share.h"

#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/consult.h"
#include "cli/share_print.h"

#define DEFAULT_SINCE "30d"

/* For this long, the shares wait for their GPU-hours. */
#define PATIENCE_MS SECOND_MS

static const struct option_spec flags[] = {
    { "all", 'a', NULL, NULL, "every account that you may see" },
    { "since", 'S', "TIME", NULL, "count GPU-hours from TIME (" DEFAULT_SINCE "); needs a hub" },
    { "no-hours", 0, NULL, NULL, "leave out the GPU-hours, which can take long" },
    { 0 },
};

static const struct column csv_columns[] = {
    { .key = "account" },
    { .key = "parent" },
    { .key = "user" },
    { .key = "partition" },
    { .key = "raw_shares" },
    { .key = "raw_usage" },
    { .key = "cluster_share" },
    { .key = "cluster_usage" },
    { .key = "share" },
    { .key = "usage" },
    { .key = "level_fs" },
    { .key = "fair_share" },
    { .key = "gpu_seconds" },
    { .key = "lost_seconds" },
    { .key = "unknown_seconds" },
    { 0 },
};

/* Each account, then its members, and then those of its sub-accounts that have no turn. */
static json_t *flatten(const json_t *accounts)
{
    json_t *listed = json_object();
    json_t *rows = json_array();
    json_t *account, *item;
    size_t i, j;

    json_array_foreach (accounts, i, account)
        json_put_bool(listed, json_text_at(account, "account"), true);
    json_array_foreach (accounts, i, account) {
        json_array_append(rows, account);
        json_array_foreach (json_at(account, "members"), j, item) {
            json_object_set(item, "account", json_at(account, "account"));
            json_array_append(rows, item);
        }
        json_array_foreach (json_at(account, "sub_accounts"), j, item) {
            if (!json_object_get(listed, json_text_at(item, "account")))
                json_array_append(rows, item);
        }
    }
    json_decref(listed);
    return rows;
}

static void warn(const json_t *answer, bool all)
{
    const char *user = json_text_at(answer, "user");

    if (!json_array_size(json_at(answer, "accounts")) && all)
        log_line("Slurm shows you no account");
    else if (!json_array_size(json_at(answer, "accounts")))
        log_line("%s is in no account; name one, or try --all",
                 *user ? user : "this token's holder");
    if (*json_text_at(answer, "shares.error"))
        log_line("the shares are old: %s", json_text_at(answer, "shares.error"));
    else if (*json_text_at(answer, "scheduler.accounting_error"))
        log_line("these are the controller's own figures, and accounting does not answer: %s",
                 json_text_at(answer, "scheduler.accounting_error"));
    cli_warn_if_stale(answer);
}

static void show(const struct options *options, const json_t *answer)
{
    const json_t *accounts = json_at(answer, "accounts");
    json_t *rows = options_get(options, "csv") ? flatten(accounts) : NULL;

    if (!cli_print_data(options, answer, csv_columns, rows) && json_array_size(accounts))
        share_print(answer, options_get(options, "all"));
    fflush(stdout);
    warn(answer, options_get(options, "all"));
    json_decref(rows);
}

static void show_hours(const struct options *options, const json_t *answer)
{
    json_t *accounts = json_at(answer, "accounts");
    json_t *rows = options_get(options, "all") ? json_incref(accounts) : flatten(accounts);

    share_print_hours(answer, rows);
    json_decref(rows);
}

struct errand {
    struct call *call;
    int done_flag;
    json_t *answer;
};

static void *fetch(void *context)
{
    struct errand *errand = context;

    errand->answer = cli_send(errand->call, "GET", NULL);
    flag_raise(errand->done_flag);
    return NULL;
}

/* The hours are a second question because a ledger may be slow or refused, and the shares stand
 * without it. A person gets those first if it is slow; JSON and CSV come in one piece. */
static void show_with_hours(struct call *call, const json_t *shares)
{
    const struct options *options = call->options;
    const bool is_text = !options_get(options, "json") && !options_get(options, "csv");
    struct errand errand = { call, .done_flag = flag_create() };
    const pthread_t thread = thread_start(fetch, &errand);
    const bool is_late = is_text && !flag_wait(errand.done_flag, PATIENCE_MS);

    if (is_late) {
        show(options, shares);
        puts("The hub is still counting the GPU-hours. They follow, unless you leave.");
        fflush(stdout);
    }
    pthread_join(thread, NULL);
    close(errand.done_flag);
    if (!errand.answer && call->status != EXIT_USAGE)
        log_line("the GPU-hours are left out");
    if (is_late && errand.answer)
        show_hours(options, errand.answer);
    else if (!is_late && call->status != EXIT_USAGE)
        show(options, errand.answer ? errand.answer : shares);
    json_decref(errand.answer);
}

static int run_share(struct options *options, const struct command_spec *spec)
{
    const char *name = options->operands.count ? options->operands.items[0] : NULL;
    const bool all = options_get(options, "all");
    const bool has_since = options_get(options, "since");
    const bool wants_hours = !options_get(options, "no-hours");
    struct call call;
    json_t *answer;
    bool is_from_hub;
    int status;

    if (name && (all || !*name))
        return options_misuse(spec, all ? "name an account or give --all, but not both"
                                        : "the account's name is empty");
    if (has_since && !wants_hours)
        return options_misuse(spec, "give --since or --no-hours, but not both");
    call = cli_path(options, spec, share_view.path, name);
    cli_add(&call, "all", all ? "true" : NULL);
    cli_add(&call, "since", has_since ? NULL : DEFAULT_SINCE);
    cli_pass_time(&call, "since");
    status = call.status;
    answer = status ? NULL : consult(options, spec, &share_view, name, "all", &status);
    is_from_hub = text_equal(json_text_at(answer, "source"), "hub");
    if (answer && has_since && !is_from_hub)
        log_line("only a hub knows GPU-hours, so --since has no effect");
    if (is_from_hub && wants_hours && json_array_size(json_at(answer, "accounts")))
        show_with_hours(&call, answer);
    else if (answer)
        show(options, answer);
    buf_free(&call.path);
    json_decref(answer);
    return call.status == EXIT_USAGE ? EXIT_USAGE : status;
}

const struct cli_command share_command = {
    .spec = { .name = "sweat share",
              .operands = "[ACCOUNT]",
              .summary = "Show an account's fair share and use, and what they mean for priority.",
              .options = { flags, consult_options, cli_hub_options },
              .examples = "  sweat share\n"
                          "  sweat share vision --since 7d\n"
                          "  sweat share --all --csv\n" },
    .optional_count = 1,
    .run = run_share,
};

/* sweat share. */
#include "outlook/share.h"

#include <math.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/consult.h"
#include "report/print.h"

#define DEFAULT_SINCE "30d"
#define HOUR_S 3600.0
#define DEEPEST_INDENT 16

static const struct option_spec flags[] = {
    { "all", 'a', NULL, NULL, "every account that you may see" },
    { "since", 'S', "TIME", NULL, "count GPU-hours from TIME (" DEFAULT_SINCE "); needs a hub" },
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

/* These give "" for what is unknown. A little must not read as none. */
static struct label percent_label(const json_t *item, const char *key)
{
    const double percent = 100 * json_number_at(item, key);
    struct label label = { "" };

    if (percent > 0 && percent < 0.0001)
        text_copy(label.text, sizeof(label.text), "<0.0001%");
    else if (!isnan(percent))
        snprintf(label.text, sizeof(label.text), "%.*f%%", percent > 0 && percent < 0.1 ? 4 : 2,
                 percent);
    return label;
}

static struct label share_label(const json_t *item, const char *key)
{
    return json_is_string(json_at(item, "raw_shares")) ? (struct label){ "parent" }
                                                       : percent_label(item, key);
}

/* With sshare's own digits. */
static struct label factor_label(const json_t *item, const char *key)
{
    struct label label;

    text_copy(label.text, sizeof(label.text), json_text_at(item, key));
    if (json_is_number(json_at(item, key)))
        snprintf(label.text, sizeof(label.text), "%f", json_number_at(item, key));
    return label;
}

static struct label hours_label(const json_t *item, const char *key)
{
    const double hours = json_number_at(item, key) / HOUR_S;
    struct label label = { "" };

    if (hours > 0 && hours < 0.05)
        text_copy(label.text, sizeof(label.text), "<0.1");
    else if (!isnan(hours))
        snprintf(label.text, sizeof(label.text), "%.1f", hours);
    return label;
}

/* Adds an account's or a member's figures, as text. */
static void add_line(json_t *lines, const char *name, const json_t *item)
{
    json_t *line = json_append_object(lines);
    const double unknown_s = json_number_at(item, "unknown_seconds");
    const bool is_unjudged = unknown_s > 0 && unknown_s >= json_number_at(item, "gpu_seconds");

    json_put_text(line, "name", name);
    json_put_text(line, "partition", json_text_at(item, "partition"));
    json_put_text(line, "cluster_share", share_label(item, "cluster_share").text);
    json_put_text(line, "cluster_usage", percent_label(item, "cluster_usage").text);
    json_put_text(line, "share", share_label(item, "share").text);
    json_put_text(line, "usage", percent_label(item, "usage").text);
    json_put_text(line, "level_fs", factor_label(item, "level_fs").text);
    json_put_text(line, "fair_share", factor_label(item, "fair_share").text);
    json_put_text(line, "held", hours_label(item, "gpu_seconds").text);
    json_put_text(line, "lost", is_unjudged ? "" : hours_label(item, "lost_seconds").text);
    json_put_text(line, "unknown", unknown_s > 0 ? hours_label(item, "unknown_seconds").text : "");
}

/* share and usage are the keys for those columns: of the level, or of the cluster. */
static void print_lines(json_t *lines, const char *heading, const char *share, const char *usage)
{
    const struct column columns[] = {
        { "name", heading, .kind = COLUMN_TEXT },
        { "partition", "PARTITION", COLUMN_TEXT, .is_optional = true },
        { share, "SHARE", .kind = COLUMN_FIGURE },
        { usage, "USED", .kind = COLUMN_FIGURE },
        { "level_fs", "LEVELFS", COLUMN_FIGURE, .spare = 1, .is_optional = true },
        { "fair_share", "FAIRSHARE", COLUMN_FIGURE, .is_optional = true },
        { "held", "GPU-HOURS", COLUMN_FIGURE, .spare = 2, .is_optional = true },
        { "lost", "LOST", COLUMN_FIGURE, .is_optional = true },
        { "unknown", "UNKNOWN", COLUMN_FIGURE, .spare = 3, .is_optional = true },
        { 0 },
    };

    table_print(columns, lines);
    json_decref(lines);
}

static void print_list(const json_t *items, const char *key, const char *heading)
{
    json_t *lines = json_array();
    const json_t *item;
    size_t i;

    json_array_foreach (items, i, item)
        add_line(lines, json_text_at(item, key), item);
    print_lines(lines, heading, "share", "usage");
}

/* "12.00% of the cluster, 75.00% of sci". */
static void print_part(const char *label, const json_t *account, const char *cluster_key,
                       const char *key)
{
    const struct label of_cluster = percent_label(account, cluster_key);
    const struct label of_level = percent_label(account, key);
    const char *above = json_text_at(account, "ranked_in");
    struct buf text = { 0 };

    if (*of_cluster.text)
        buf_printf(&text, "%s of the cluster", of_cluster.text);
    if (*of_level.text && !text_equal(above, SHARE_ROOT))
        buf_printf(&text, "%s%s of %s", text.length ? ", " : "", of_level.text,
                   *above ? above : "the account above it");
    print_detail(label, buf_text(&text));
    buf_free(&text);
}

static void print_account(const json_t *account)
{
    const json_t *members = json_at(account, "members");
    const json_t *children = json_at(account, "sub_accounts");
    const char *parent = json_text_at(account, "parent");
    const char *level = json_text_at(account, "level");
    const bool is_nested = *parent && !text_equal(parent, SHARE_ROOT);
    const struct label level_fs = factor_label(account, "level_fs");
    char lost[128] = "";

    print_line("Account %s%s%s%s%s", json_text_at(account, "account"), is_nested ? ", in " : "",
               is_nested ? parent : "", *level_fs.text ? "   LevelFS " : "", level_fs.text);
    print_part("Share", account, "cluster_share", "share");
    print_part("Used", account, "cluster_usage", "usage");
    if (json_number_at(account, "gpu_seconds") > json_number_at(account, "unknown_seconds"))
        snprintf(lost, sizeof(lost), "%s of %s GPU-hours",
                 hours_label(account, "lost_seconds").text,
                 hours_label(account, "gpu_seconds").text);
    print_detail("Lost", lost);
    print_detail("Means", json_text_at(account, "meaning"));
    if (json_array_size(members) || json_array_size(children)) {
        putchar('\n');
        print_line("Share and use within %s",
                   *level ? level : "this account, or with Fairshare=parent the one above");
    }
    if (json_array_size(members))
        print_list(members, "user", "USER");
    if (json_array_size(members) && json_array_size(children))
        putchar('\n');
    if (json_array_size(children))
        print_list(children, "account", "SUB-ACCOUNT");
    putchar('\n');
}

static void print_tree(const json_t *accounts)
{
    json_t *depths = json_object();
    json_t *lines = json_array();
    const json_t *account;
    size_t i;

    json_array_foreach (accounts, i, account) {
        const json_t *above = json_object_get(depths, json_text_at(account, "parent"));
        const int depth = above ? (int)json_integer_value(above) + 1 : 0;
        char *name = xasprintf("%*s%s", depth, "", json_text_at(account, "account"));

        json_put_int(depths, name + depth, depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT);
        add_line(lines, name, account);
        free(name);
    }
    puts("Share and use of the cluster");
    print_lines(lines, "ACCOUNT", "cluster_share", "cluster_usage");
    putchar('\n');
    json_decref(depths);
}

static void print_shares(const json_t *answer, bool all)
{
    const json_t *accounts = json_at(answer, "accounts");
    const int64_t since_s = json_int_at(answer, "ledger.since");
    const int64_t until_s = json_int_at(answer, "ledger.until");
    char span[256] = "";
    const json_t *item;
    size_t i;

    if (all)
        print_tree(accounts);
    for (i = 0; !all && i < json_array_size(accounts); i++)
        print_account(json_array_get(accounts, i));
    if (all && !json_is_true(json_at(answer, "affects_priority")))
        print_detail("Means", json_text_at(json_array_get(accounts, 0), "meaning"));
    if (until_s > since_s)
        snprintf(span, sizeof(span), "GPU-hours are from %s to %s (%s), of jobs that you may see.",
                 clock_time_label(since_s, "%F %R").text,
                 clock_time_label(until_s, "%F %R %Z").text,
                 clock_duration_label(until_s - since_s).text);
    print_detail("Note", span);
    json_array_foreach (json_at(answer, "ledger.notes"), i, item)
        print_detail("Note", json_string_value(item));
    consult_print_age(answer, "shares");
}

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

/* This is a second question because a ledger may be slow or refused, and the shares stand without
 * it. Takes over the answer, and returns the better one. */
static json_t *add_gpu_hours(struct call *call, json_t *answer)
{
    json_t *fuller;

    if (!text_equal(json_text_at(answer, "source"), "hub")) {
        if (options_get(call->options, "since"))
            log_line("only a hub knows GPU-hours, so --since has no effect");
        return answer;
    }
    fuller = cli_send(call, "GET", NULL);
    if (!fuller) {
        log_line("the GPU-hours are left out");
        return answer;
    }
    json_decref(answer);
    return fuller;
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

static int run_share(struct options *options, const struct command_spec *spec)
{
    const char *name = options->operands.count ? options->operands.items[0] : NULL;
    const bool all = options_get(options, "all");
    struct call call;
    json_t *answer, *rows;
    int status;

    if (name && (all || !*name))
        return options_misuse(spec, all ? "name an account or give --all, but not both"
                                        : "the account's name is empty");
    call = cli_path(options, spec, share_view.path, name);
    cli_add(&call, "all", all ? "true" : NULL);
    cli_add(&call, "since", options_get(options, "since") ? NULL : DEFAULT_SINCE);
    cli_pass_time(&call, "since");
    status = call.status;
    answer = status ? NULL : consult(options, spec, &share_view, name, "all", &status);
    if (answer && json_array_size(json_at(answer, "accounts")))
        answer = add_gpu_hours(&call, answer);
    buf_free(&call.path);
    if (!answer)
        return status;
    rows = options_get(options, "csv") ? flatten(json_at(answer, "accounts")) : NULL;
    if (!cli_print_data(options, answer, csv_columns, rows) &&
        json_array_size(json_at(answer, "accounts")))
        print_shares(answer, all);
    warn(answer, all);
    json_decref(rows);
    json_decref(answer);
    return call.status == EXIT_USAGE ? EXIT_USAGE : EXIT_SUCCESS;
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

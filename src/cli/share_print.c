#include "cli/share_print.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/consult.h"
#include "outlook/share.h"
#include "report/print.h"

#define HOUR_S 3600.0
#define DEEPEST_INDENT 16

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

/* Slurm gives a new account 0, the worst there is, until it has worked out its use. */
static struct label level_fs_label(const json_t *item)
{
    const bool is_new = json_is_null(json_at(item, "cluster_usage")) &&
                        json_number_at(item, "level_fs") == 0 && json_int_at(item, "raw_shares");

    return is_new ? (struct label){ "" } : factor_label(item, "level_fs");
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
static json_t *add_line(json_t *lines, const char *name, const json_t *item)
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
    json_put_text(line, "level_fs", level_fs_label(item).text);
    json_put_text(line, "fair_share", factor_label(item, "fair_share").text);
    json_put_text(line, "held", hours_label(item, "gpu_seconds").text);
    json_put_text(line, "lost", is_unjudged ? "" : hours_label(item, "lost_seconds").text);
    json_put_text(line, "unknown", unknown_s > 0 ? hours_label(item, "unknown_seconds").text : "");
    return line;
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
    const struct label level_fs = level_fs_label(account);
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

static void print_ledger_notes(const json_t *answer)
{
    const int64_t since_s = json_int_at(answer, "ledger.since");
    const int64_t until_s = json_int_at(answer, "ledger.until");
    char span[256] = "";
    const json_t *note;
    size_t i;

    if (until_s > since_s)
        snprintf(span, sizeof(span), "GPU-hours are from %s to %s (%s), of jobs that you may see.",
                 clock_time_label(since_s, "%F %R").text,
                 clock_time_label(until_s, "%F %R %Z").text,
                 clock_duration_label(until_s - since_s).text);
    print_detail("Note", span);
    json_array_foreach (json_at(answer, "ledger.notes"), i, note)
        print_detail("Note", json_string_value(note));
}

void share_print(const json_t *answer, bool all)
{
    const json_t *accounts = json_at(answer, "accounts");

    if (all)
        print_tree(accounts);
    for (size_t i = 0; !all && i < json_array_size(accounts); i++)
        print_account(json_array_get(accounts, i));
    if (all && !json_is_true(json_at(answer, "affects_priority")))
        print_detail("Means", json_text_at(json_array_get(accounts, 0), "meaning"));
    print_ledger_notes(answer);
    consult_print_age(answer, "shares");
}

void share_print_hours(const json_t *answer, const json_t *rows)
{
    static const struct column columns[] = {
        { "name", "ACCOUNT", .kind = COLUMN_TEXT },
        { "user", "USER", COLUMN_TEXT, .is_optional = true },
        { "partition", "PARTITION", COLUMN_TEXT, .is_optional = true },
        { "held", "GPU-HOURS", .kind = COLUMN_FIGURE },
        { "lost", "LOST", .kind = COLUMN_FIGURE },
        { "unknown", "UNKNOWN", COLUMN_FIGURE, .spare = 1, .is_optional = true },
        { 0 },
    };
    json_t *lines = json_array();
    const json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        if (json_is_number(json_at(row, "gpu_seconds")))
            json_put_text(add_line(lines, json_text_at(row, "account"), row), "user",
                          json_text_at(row, "user"));
    }
    putchar('\n');
    if (json_array_size(lines))
        table_print(columns, lines);
    else
        puts("There are no GPU-hours here that you may see.");
    putchar('\n');
    print_ledger_notes(answer);
    json_decref(lines);
}

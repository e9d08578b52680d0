#include "outlook/share.h"

#include <math.h>
#include <strings.h>

#include "base/text.h"
#include "outlook/share_tree.h"

/* In the order of enum share_rule. */
static const char *const rule_names[] = { "fair_tree", "classic", "basic" };

/* sshare has six decimals, and a product of its figures needs more. */
static void put_figure(json_t *item, const char *key, double value)
{
    json_t *figure = isfinite(value * 1e9) ? json_real(round(value * 1e9) / 1e9) : json_null();

    json_object_set_new(item, key, figure);
}

/* What accounts and members both have. row is NULL if it is hidden. */
static void put_row(json_t *item, const struct share_tree *tree, const struct share_group *level,
                    const struct share *row)
{
    const bool is_ranked = row && tree->rule != SHARE_BASIC;
    const double level_fs = row && tree->rule == SHARE_FAIR_TREE ? row->level_fs : NAN;

    if (row && row->raw_shares == SHARES_OF_PARENT)
        json_put_text(item, "raw_shares", "parent");
    else
        json_put_int_if(item, "raw_shares", row && row->raw_shares >= 0, row ? row->raw_shares : 0);
    json_put_measure(item, "raw_usage", is_ranked && row->raw_usage < 1e18 ? row->raw_usage : NAN);
    put_figure(item, "share", row ? share_of_level(tree, level, row) : NAN);
    put_figure(item, "usage", row ? share_use_of_level(tree, level, row) : NAN);
    if (isinf(level_fs))
        json_put_text(item, "level_fs", "inf");
    else
        put_figure(item, "level_fs", level_fs);
    put_figure(item, "fair_share", is_ranked ? row->fair_share : NAN);
    json_put_text(item, "gpu_seconds", NULL);
    json_put_text(item, "lost_seconds", NULL);
    json_put_text(item, "unknown_seconds", NULL);
}

static double cluster_usage_of(const struct share_tree *tree, const struct share_group *group)
{
    if (!group->row || tree->rule == SHARE_BASIC)
        return NAN;
    return group == tree->root ? group->row->raw_usage > 0 : group->row->norm_usage;
}

static void put_figures(json_t *item, const struct share_tree *tree,
                        const struct share_group *group)
{
    const struct share_group *above = share_group_above(group);

    json_put_text(item, "account", group->name);
    json_put_text(item, "parent", group->parent ? group->parent->name : NULL);
    json_put_text(item, "ranked_in", above ? above->name : NULL);
    put_figure(item, "cluster_share", group->cluster_share);
    put_figure(item, "cluster_usage", cluster_usage_of(tree, group));
    put_row(item, tree, above, group->row);
}

static void put_account(json_t *item, const struct share_tree *tree,
                        const struct share_group *group)
{
    struct buf meaning = { 0 };
    json_t *list;

    put_figures(item, tree, group);
    json_put_bool(item, "private", !group->row);
    json_put_text(item, "level", group->level ? group->level->name : NULL);
    share_put_meaning(&meaning, tree, group);
    json_put_text(item, "meaning", buf_text(&meaning));
    list = json_put_array(item, "members");
    vec_each (row, &group->members) {
        json_t *member = json_append_object(list);

        json_put_text(member, "user", (*row)->user);
        json_put_text(member, "partition", (*row)->partition);
        put_row(member, tree, group->level, *row);
    }
    list = json_put_array(item, "sub_accounts");
    vec_each (child, &group->children)
        put_figures(json_append_object(list), tree, *child);
    buf_free(&meaning);
}

/* Refuses the question if not. Without Slurm's settings, sshare's figures cannot be read. */
static bool has_data(const struct scene *scene, struct question *question)
{
    static const enum snapshot_part parts[] = { SNAPSHOT_PARAMETERS, SNAPSHOT_SHARES };
    const char *storage = snapshot_parameter(&scene->briefing->lists, "AccountingStorageType");

    if (storage && text_list_has("accounting_storage/none, (null)", storage))
        return question_refuse(question, REFUSAL_NOT_FOUND,
                               "this cluster keeps no accounting (AccountingStorageType), so it "
                               "has no accounts and no shares");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const struct freshness *freshness = briefing_freshness(scene->briefing, parts[i]);
        const char *cause = freshness->problem.message;

        if (!freshness->time_ms)
            return question_refuse(question, REFUSAL_NO_DATA, "Slurm has not told its shares%s%s",
                                   *cause ? ": " : " yet", cause);
    }
    return true;
}

static json_t *answer_shares(const struct scene *scene, struct question *question)
{
    const char *name = question->operand;
    struct share_tree tree;
    json_t *answer, *accounts;
    int all = false;

    if (!question_choice(question, "all", "false, true, 0, 1", &all))
        return NULL;
    all %= 2;
    if (all && name)
        return question_refuse(question, REFUSAL_BAD_REQUEST, "ask for one account or for all");
    if (!has_data(scene, question))
        return NULL;
    share_tree_build(&tree, scene);
    answer = json_object();
    json_put_text(answer, "user", scene->viewer.user);
    json_put_text(answer, "algorithm", rule_names[tree.rule]);
    json_put_bool(answer, "affects_priority", tree.has_weight);
    scene_put_freshness(scene, SNAPSHOT_SHARES, answer, "shares");
    json_put_text(answer, "ledger", NULL);
    accounts = json_put_array(answer, "accounts");
    vec_each (group, &tree.groups) {
        if (name ? strcasecmp(name, (*group)->name) == 0 : all || (*group)->is_own)
            put_account(json_append_object(accounts), &tree, *group);
    }
    if (name && !json_array_size(accounts)) {
        json_decref(answer);
        answer = question_refuse(question, REFUSAL_NOT_FOUND, "there is no account '%.80s'%s", name,
                                 tree.root ? "" : " that Slurm lets you see");
    }
    share_tree_free(&tree);
    return answer;
}

const struct view share_view = { "shares", SNAPSHOT_PARAMETERS | SNAPSHOT_SHARES,
                                 .answer = answer_shares };

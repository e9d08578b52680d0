#include "outlook/share_tree.h"

#include <math.h>

#include "base/text.h"

static void read_rule(struct share_tree *tree, const struct snapshot *lists)
{
    const char *type = snapshot_parameter(lists, "PriorityType");
    const char *flags = snapshot_parameter(lists, "PriorityFlags");
    const char *weight = snapshot_parameter(lists, "PriorityWeightFairShare");

    if (type && text_equal(type, "priority/basic"))
        tree->rule = SHARE_BASIC;
    else if (flags && text_lists_meet(flags, "NO_FAIR_TREE, DEPTH_OBLIVIOUS"))
        tree->rule = SHARE_CLASSIC;
    tree->has_weight = tree->rule != SHARE_BASIC && !(weight && text_equal(weight, "0"));
}

double share_of_level(const struct share_tree *tree, const struct share_group *level,
                      const struct share *row)
{
    /* With Fairshare=parent, sshare repeats the parent's figure. */
    if (row->raw_shares < 0)
        return NAN;
    if (tree->rule == SHARE_FAIR_TREE)
        return row->norm_shares;
    if (!level || !level->row)
        return NAN;
    return row->raw_shares ? (double)row->raw_shares / level->level_shares : 0;
}

double share_use_of_level(const struct share_tree *tree, const struct share_group *level,
                          const struct share *row)
{
    if (tree->rule == SHARE_BASIC || (!*row->user && text_equal(row->account, SHARE_ROOT)))
        return NAN;
    if (tree->rule == SHARE_FAIR_TREE)
        return row->effective_usage;
    if (!level || !level->row)
        return NAN;
    return row->raw_usage == 0 ? 0 : row->raw_usage / level->row->raw_usage;
}

static struct share_group *add_group(struct share_tree *tree, const char *name)
{
    struct share_group *group = xcalloc(1, sizeof(*group));

    group->name = name;
    map_put(&tree->by_name, name, group);
    *vec_push(&tree->groups) = group;
    return group;
}

static void add_shares(struct share_group *level, const struct share *row)
{
    if (level && row->raw_shares > 0)
        level->level_shares += (double)row->raw_shares;
}

static void add_account(struct share_tree *tree, const struct share *row)
{
    struct share_group *parent = map_get(&tree->by_name, row->parent);
    struct share_group *group = add_group(tree, row->account);

    group->row = row;
    if (text_equal(row->account, SHARE_ROOT)) {
        tree->root = group;
    } else if (parent && parent->row) {
        group->parent = parent;
        *vec_push(&parent->children) = group;
    }
    group->level = row->raw_shares == SHARES_OF_PARENT ? share_group_above(group) : group;
    add_shares(share_group_above(group), row);
}

static void add_member(struct share_tree *tree, const struct share *row, bool is_own)
{
    struct share_group *group = map_get(&tree->by_name, row->account);

    if (!group)
        group = add_group(tree, row->account);
    group->is_own |= is_own;
    *vec_push(&group->members) = row;
    add_shares(group->level, row);
}

static double cluster_share_of(const struct share_tree *tree, const struct share_group *group)
{
    const struct share_group *above = share_group_above(group);

    if (group == tree->root)
        return 1;
    if (group->level != group)
        return NAN;
    if (tree->rule == SHARE_CLASSIC)
        return group->row->norm_shares;
    return above ? above->cluster_share * share_of_level(tree, above, group->row) : NAN;
}

/* Of PrivateData, only "usage" bears on sshare. It leaves a user their own rows, and all rows of
 * the accounts that they coordinate. */
void share_tree_build(struct share_tree *tree, const struct scene *scene)
{
    const bool is_private = scene_is_private(scene, "usage");
    struct strings names = { 0 };
    struct map coordinated = { 0 };

    *tree = (struct share_tree){ .rule = SHARE_FAIR_TREE };
    read_rule(tree, &scene->briefing->lists);
    strings_split(&names, scene->viewer.coordinates, ",");
    vec_each (name, &names)
        map_put(&coordinated, *name, *name);
    vec_each (row, &scene->briefing->lists.shares) {
        const bool is_own = *row->user && text_equal(row->user, scene->viewer.user);

        if (!*row->account || (is_private && !is_own && !map_get(&coordinated, row->account)))
            continue;
        if (*row->user)
            add_member(tree, row, is_own);
        else if (!map_get(&tree->by_name, row->account))
            add_account(tree, row);
    }
    vec_each (group, &tree->groups)
        (*group)->cluster_share = cluster_share_of(tree, *group);
    map_free(&coordinated, NULL);
    strings_free(&names);
}

void share_tree_free(struct share_tree *tree)
{
    vec_each (group, &tree->groups) {
        vec_free(&(*group)->members);
        vec_free(&(*group)->children);
        free(*group);
    }
    vec_free(&tree->groups);
    map_free(&tree->by_name, NULL);
}

/* What an account's figures mean. Fair share is one factor of a job's priority among several, so
 * these speak of what it does, and never of which job starts first. */
#include <math.h>

#include "outlook/share_tree.h"

#define MOST_ANCESTORS_NAMED 4

/* Use within this much of the share is taken as equal to it. */
#define ABOUT_EQUAL 0.05

/* ratio is use over share. */
static void put_use(struct buf *out, double ratio)
{
    if (ratio > 1000)
        buf_puts(out, "has used over 1000 times its share");
    else if (ratio >= 1 + ABOUT_EQUAL)
        buf_printf(out, "has used %.*f times its share", ratio < 10, ratio);
    else if (ratio > 1 - ABOUT_EQUAL)
        buf_puts(out, "has used about its share");
    else if (ratio >= 0.01)
        buf_printf(out, "has used %.0f%% of its share", 100 * ratio);
    else
        buf_puts(out, "has used under 1% of its share");
}

/* Slurm shows a LevelFS of 0 for a new account, until its next round. */
static bool is_worked_out(const struct share *row)
{
    return !isnan(row->norm_usage);
}

static void put_standing(struct buf *out, const struct share *row)
{
    if (row->raw_shares == 0)
        buf_puts(out, "has no shares");
    else if (!is_worked_out(row) || isnan(row->level_fs))
        buf_puts(out, "is not ranked yet");
    else if (isinf(row->level_fs))
        buf_puts(out, row->raw_usage > 0 ? "had used nothing when Slurm last ranked it"
                                         : "has used nothing lately");
    else
        put_use(out, 1 / row->level_fs);
}

static const char *effect_of(const struct share *row)
{
    if (row->raw_shares == 0)
        return "behind those of every account that has some";
    if (isinf(row->level_fs))
        return "ahead of those of accounts that have used anything";
    if (1 / row->level_fs >= 1 + ABOUT_EQUAL)
        return "behind those of accounts that have used less of theirs";
    if (1 / row->level_fs <= 1 - ABOUT_EQUAL)
        return "ahead of those of accounts that have used more of theirs";
    return "between those of accounts that are under theirs and those that are over";
}

/* From the top down, which is the order in which they count. */
static void put_ancestors(struct buf *out, const struct share_tree *tree,
                          const struct share_group *group)
{
    const struct share_group *named[MOST_ANCESTORS_NAMED];
    const struct share_group *above = share_group_above(group);
    size_t count = 0;

    for (; above && above != tree->root && count < COUNT_OF(named);
         above = share_group_above(above))
        named[count++] = above;
    if (count) {
        buf_printf(
            out, "; against the rest of the cluster, what is above %s counts first: ", group->name);
        for (size_t i = count; i-- > 0;) {
            buf_printf(out, "%s ", named[i]->name);
            put_standing(out, named[i]->row);
            buf_puts(out, i > 1 ? ", " : i ? ", and " : "");
        }
    }
    if (!above)
        buf_puts(out, "; any account higher up, which Slurm keeps private, counts before that");
    else if (above != tree->root)
        buf_puts(out, "; the accounts higher up count before that");
}

static void put_fair_tree(struct buf *out, const struct share_tree *tree,
                          const struct share_group *group)
{
    const struct share_group *above = share_group_above(group);

    put_standing(out, group->row);
    if (!above)
        buf_puts(out, ", so at its own level");
    else if (above != tree->root)
        buf_printf(out, ", so within %s", above->name);
    else
        buf_puts(out, ", so");
    buf_printf(out, " fair share puts its jobs %s", effect_of(group->row));
    put_ancestors(out, tree, group);
}

static void put_classic(struct buf *out, const struct share *row)
{
    if (row->raw_shares == 0) {
        buf_puts(out, "has no shares, so fair share adds nothing to its jobs' priority");
        return;
    }
    if (row->raw_usage == 0)
        buf_puts(out, "has used nothing lately");
    else if (row->norm_shares > 0)
        put_use(out, row->norm_usage / row->norm_shares);
    else
        buf_puts(out, "has next to no share of the cluster");
    buf_puts(out, "; the more that it, the accounts above it and a member use, the lower that "
                  "member's fair-share factor, and with it their jobs' priority");
}

static void put_account(struct buf *out, const struct share_tree *tree,
                        const struct share_group *group)
{
    buf_printf(out, "%s ", group->name);
    if (group == tree->root)
        buf_puts(out, "is the whole cluster: fair share favours those in it who have used least "
                      "of their share");
    else if (group->level != group)
        buf_printf(out,
                   "has no share of its own (Fairshare=parent), so its members compete as "
                   "members of %s",
                   group->level ? group->level->name : "the account above it");
    else if (!is_worked_out(group->row) ||
             (tree->rule == SHARE_FAIR_TREE && isnan(group->row->level_fs)))
        buf_puts(out, "is not ranked yet: Slurm does that once each PriorityCalcPeriod");
    else if (tree->rule == SHARE_CLASSIC)
        put_classic(out, group->row);
    else
        put_fair_tree(out, tree, group);
}

void share_put_meaning(struct buf *out, const struct share_tree *tree,
                       const struct share_group *group)
{
    if (tree->rule == SHARE_BASIC)
        buf_puts(out, "This cluster ranks jobs by when they were submitted (priority/basic), so "
                      "shares have no effect on priority");
    else if (!tree->has_weight)
        buf_puts(out, "This cluster gives fair share no weight (PriorityWeightFairShare=0), so "
                      "these figures have no effect on priority");
    else if (!group->row)
        buf_printf(out,
                   "Slurm keeps the figures of %s private, so go by your own fair-share factor: "
                   "the nearer it is to 1, the higher your jobs' priority",
                   group->name);
    else if (tree->root && tree->root->row->raw_usage == 0)
        buf_puts(out, "Nobody has used the cluster lately, so fair share holds back only those "
                      "who have no shares");
    else
        put_account(out, tree, group);
    buf_putc(out, '.');
}

/* The fair-share tree as far as a viewer may see it. All else about shares is worked out from this,
 * so no figure can tell of what Slurm would hold back. */
#pragma once

#include "outlook/scene.h"

enum share_rule {
    SHARE_FAIR_TREE,
    SHARE_CLASSIC,
    SHARE_BASIC
};

struct share_group {
    const char *name;
    const struct share *row;    /* NULL if only the viewer's own membership shows */
    struct share_group *parent; /* NULL for the root, and where it is hidden */

    /* Where its members and sub-accounts compete: itself, unless it has Fairshare=parent. NULL if
     * that is hidden. */
    struct share_group *level;
    double level_shares;  /* of all who compete in it */
    double cluster_share; /* NAN if it has none of its own, or that cannot be told */
    bool is_own;          /* the viewer is a member */
    struct {
        VEC_MEMBERS(const struct share *);
    } members;
    struct {
        VEC_MEMBERS(struct share_group *);
    } children;
};

/* It borrows from the scene. */
struct share_tree {
    enum share_rule rule;
    bool has_weight; /* fair share counts towards a job's priority */
    struct {
        VEC_MEMBERS(struct share_group *);
    } groups; /* each before those in it */
    struct map by_name;
    const struct share_group *root; /* NULL if it is hidden */
};

void share_tree_build(struct share_tree *tree, const struct scene *scene);
void share_tree_free(struct share_tree *tree);

/* Where an account itself competes. NULL for the root, and where that is hidden. */
static inline struct share_group *share_group_above(const struct share_group *group)
{
    return group->parent ? group->parent->level : NULL;
}

/* The part of a level's shares, and of its use, that falls to a row. NAN if it cannot be told.
 * level is NULL if it is hidden. */
double share_of_level(const struct share_tree *tree, const struct share_group *level,
                      const struct share *row);
double share_use_of_level(const struct share_tree *tree, const struct share_group *level,
                          const struct share *row);

/* Appends a sentence on what an account's figures mean for its jobs. */
void share_put_meaning(struct buf *out, const struct share_tree *tree,
                       const struct share_group *group);

/* Which accounts a partition lets in, by its AllowAccounts and DenyAccounts. */
#pragma once

#include "outlook/scene.h"

enum passage {
    PASSAGE_CLOSED,
    PASSAGE_UNKNOWN,
    PASSAGE_OPEN
};

struct gate {
    struct map parents; /* by account: the name of the one above it */
    struct {
        VEC_MEMBERS(const struct share *);
    } own; /* the viewer's associations; none if they are not known */

    /* Whether an account in such a list stands for its sub-accounts too. Both hold in doubt. */
    bool may_be_flat, may_be_nested;
};

/* Whether any of them goes by accounts, so that the scene should have the shares. */
bool gate_needs_shares(const struct partitions *partitions);

/* Borrows the scene. */
void gate_read(struct gate *gate, const struct scene *scene);
void gate_free(struct gate *gate);

/* In doubt it goes by the account's own name. */
bool gate_admits(const struct gate *gate, const struct partition *partition, const char *account);

/* By the best of the viewer's accounts. */
enum passage gate_for_viewer(const struct gate *gate, const struct partition *partition);

#include "outlook/gate.h"

#include "base/text.h"

/* Slurm 22.05 compares names, and 24.05 goes by the tree. The releases between are left open. */
#define LAST_FLAT_YEAR 22
#define FIRST_NESTED_YEAR 24

/* A pushed tree could have a loop. */
#define MOST_DEPTH 64

static bool goes_by_accounts(const struct partition *partition)
{
    return *partition->allow_accounts || *partition->deny_accounts;
}

bool gate_needs_shares(const struct partitions *partitions)
{
    vec_each (partition, partitions) {
        if (goes_by_accounts(partition))
            return true;
    }
    return false;
}

void gate_read(struct gate *gate, const struct scene *scene)
{
    const char *version = snapshot_parameter(&scene->briefing->lists, "SLURM_VERSION");
    const long year = version ? strtol(version, NULL, 10) : 0;

    *gate = (struct gate){ .may_be_flat = year < FIRST_NESTED_YEAR,
                           .may_be_nested = !year || year > LAST_FLAT_YEAR };
    if (!gate_needs_shares(scene->partitions))
        return;
    vec_each (share, &scene->briefing->lists.shares) {
        if (!*share->user && *share->parent)
            map_put(&gate->parents, share->account, share->parent);
        else if (*share->user && text_equal(share->user, scene->viewer.user))
            *vec_push(&gate->own) = share;
    }
}

void gate_free(struct gate *gate)
{
    map_free(&gate->parents, NULL);
    vec_free(&gate->own);
}

/* With AllowAccounts, Slurm ignores DenyAccounts. */
static bool is_listed(const struct partition *partition, const char *account)
{
    return text_lists_meet(
        *partition->allow_accounts ? partition->allow_accounts : partition->deny_accounts, account);
}

static enum passage passage_if(const struct partition *partition, bool listed)
{
    return listed == (*partition->allow_accounts != '\0') ? PASSAGE_OPEN : PASSAGE_CLOSED;
}

static enum passage passage_of(const struct gate *gate, const struct partition *partition,
                               const char *account)
{
    if (!goes_by_accounts(partition))
        return PASSAGE_OPEN;
    if (!gate->may_be_nested)
        return passage_if(partition, is_listed(partition, account));
    for (int depth = 0; account && depth < MOST_DEPTH; depth++) {
        if (is_listed(partition, account))
            return depth && gate->may_be_flat ? PASSAGE_UNKNOWN : passage_if(partition, true);
        if (text_equal(account, SHARE_ROOT))
            return passage_if(partition, false);
        account = map_get(&gate->parents, account);
    }
    return PASSAGE_UNKNOWN;
}

bool gate_admits(const struct gate *gate, const struct partition *partition, const char *account)
{
    const enum passage passage = passage_of(gate, partition, account);

    return (passage == PASSAGE_UNKNOWN ? passage_if(partition, false) : passage) == PASSAGE_OPEN;
}

enum passage gate_for_viewer(const struct gate *gate, const struct partition *partition)
{
    bool has_account = false;
    bool is_in_doubt = false;

    if (!goes_by_accounts(partition))
        return PASSAGE_OPEN;
    vec_each (item, &gate->own) {
        const struct share *share = *item;
        enum passage passage;

        if (*share->partition && !text_equal(share->partition, partition->name))
            continue;
        passage = passage_of(gate, partition, share->account);
        if (passage == PASSAGE_OPEN)
            return passage;
        has_account = true;
        is_in_doubt = is_in_doubt || passage == PASSAGE_UNKNOWN;
    }
    return has_account && !is_in_doubt ? PASSAGE_CLOSED : PASSAGE_UNKNOWN;
}

#include "sim/shares.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

#define HALF_LIFE_MS (7.0 * DAY_MS)

/* Each before those in it. Users take turns at the ones that have no sub-accounts. */
static const struct {
    const char *name, *parent;
    int64_t raw_shares;
} accounts[] = {
    { SHARE_ROOT, "", SHARES_UNKNOWN },
    { "ai", SHARE_ROOT, 70 },
    { "language", "ai", 50 },
    { "speech", "ai", 20 },
    { "vision", "ai", 30 },
    { "biology", SHARE_ROOT, 10 },
    { "physics", SHARE_ROOT, 20 },
};

char *shares_user_name(int64_t user)
{
    return xasprintf("user%02" PRId64, user + 1);
}

const char *shares_account_of(int64_t user)
{
    static const char *const names[] = { "vision", "language", "speech", "biology", "physics" };

    return names[user % (int64_t)COUNT_OF(names)];
}

void shares_charge(struct cluster *cluster)
{
    for (int64_t user = 0; user < CLUSTER_USER_COUNT; user++)
        cluster->usage_s[user] *= exp2(-(double)WINDOW_MS / HALF_LIFE_MS);
    vec_each (task, &cluster->tasks) {
        const struct job *job = &(*task)->job;

        if (job->start_s && !job->end_s && !job_is_suspended(job))
            cluster->usage_s[job->uid - CLUSTER_FIRST_UID] +=
                (double)job->gpu_count * WINDOW_MS / SECOND_MS;
    }
}

static bool is_in(const struct share *row, const struct share *account)
{
    return !*account->user && text_equal(*row->user ? row->account : row->parent, account->account);
}

static void add_rows(const struct cluster *cluster, struct shares *shares)
{
    for (size_t i = 0; i < COUNT_OF(accounts); i++) {
        *vec_push(shares) = (struct share){ .account = xstrdup(accounts[i].name),
                                            .parent = xstrdup(accounts[i].parent),
                                            .raw_shares = accounts[i].raw_shares };
        for (int64_t user = 0; user < CLUSTER_USER_COUNT; user++) {
            if (text_equal(shares_account_of(user), accounts[i].name))
                *vec_push(shares) = (struct share){ .account = xstrdup(accounts[i].name),
                                                    .user = shares_user_name(user),
                                                    .raw_shares = 1,
                                                    .raw_usage = round(cluster->usage_s[user]) };
        }
    }
    vec_each (row, shares) {
        fields_fill(share_fields, row);
        row->fair_share = row->level_fs = NAN;
    }
}

static void weigh_level(struct shares *shares, const struct share *account)
{
    double level_shares = 0;

    vec_each (row, shares)
        level_shares += is_in(row, account) ? (double)row->raw_shares : 0;
    vec_each (row, shares) {
        if (!is_in(row, account))
            continue;
        row->norm_shares = (double)row->raw_shares / level_shares;
        row->norm_usage = row->raw_usage / fmax(shares->items[0].raw_usage, 1);
        row->effective_usage = row->raw_usage / fmax(account->raw_usage, 1);
        row->level_fs = row->raw_usage > 0 ? row->norm_shares / row->effective_usage : INFINITY;
    }
}

/* How many users a row below the root stands for. Accounts go only two deep. */
static int64_t users_in(const struct shares *shares, const struct share *account)
{
    const char *name = account->account;
    int64_t count = 0;

    if (*account->user)
        return 1;
    for (size_t i = 0; i < COUNT_OF(accounts); i++) {
        if (!text_equal(accounts[i].name, name) && !text_equal(accounts[i].parent, name))
            continue;
        vec_each (row, shares)
            count += *row->user && text_equal(row->account, accounts[i].name);
    }
    return count;
}

/* A row comes after all users of its siblings with a higher LevelFS, and of its account's. */
static void rank(struct shares *shares)
{
    int64_t ahead[COUNT_OF(accounts) + CLUSTER_USER_COUNT] = { 0 };

    vec_each (account, shares) {
        vec_each (row, shares) {
            int64_t *count = &ahead[row - shares->items];

            if (!is_in(row, account))
                continue;
            *count = ahead[account - shares->items];
            vec_each (other, shares) {
                if (is_in(other, account) && other->level_fs > row->level_fs)
                    *count += users_in(shares, other);
            }
            if (*row->user)
                row->fair_share = 1 - (double)*count / CLUSTER_USER_COUNT;
        }
    }
}

void shares_describe(const struct cluster *cluster, struct snapshot *snapshot)
{
    struct shares *shares = &snapshot->shares;

    add_rows(cluster, shares);
    for (size_t i = shares->count; i-- > 0;) {
        vec_each (account, shares)
            account->raw_usage +=
                is_in(&shares->items[i], account) ? shares->items[i].raw_usage : 0;
    }
    vec_each (account, shares)
        weigh_level(shares, account);
    rank(shares);
    snapshot->parts |= SNAPSHOT_SHARES;
}

/* The fair-share tree, and what the ledger has for each of its members. */
#include <math.h>

#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/ledger_order.h"
#include "hub/stage.h"
#include "outlook/share.h"
#include "outlook/share_tree.h"

/* In the answer only while the ledger is drawn up: each account and its parent, from the bottom. */
#define LINEAGE "lineage"

static bool may_see_jobs(const struct hub *hub, const struct caller *caller, const char *account,
                         const char *user)
{
    return auth_may_see(
        hub, caller, &(struct job){ .account = (char *)account, .user = (char *)user, .uid = -1 });
}

/* closed gets the accounts that have, or are above, one whose jobs the caller may not see. */
static void trace_lineage(const struct hub *hub, const struct caller *caller, json_t *lineage,
                          json_t *closed)
{
    const struct scene scene = { .briefing = &hub->briefing,
                                 .viewer = { "", "", .sees_all = true } };
    struct share_tree tree;

    share_tree_build(&tree, &scene);
    for (size_t i = tree.groups.count; i-- > 0;) {
        const struct share_group *group = tree.groups.items[i];
        json_t *link;

        if (!may_see_jobs(hub, caller, group->name, ""))
            json_put_bool(closed, group->name, true);
        if (!group->parent)
            continue;
        if (json_object_get(closed, group->name))
            json_put_bool(closed, group->parent->name, true);
        link = json_append_object(lineage);
        json_put_text(link, "account", group->name);
        json_put_text(link, "parent", group->parent->name);
    }
    share_tree_free(&tree);
}

/* The ledger's thread cannot ask who may see what, so a zero here tells it where to count. */
static void open_figures(const struct hub *hub, const struct caller *caller, const json_t *closed,
                         json_t *account)
{
    const char *name = json_text_at(account, "account");
    const bool sees_all = may_see_jobs(hub, caller, name, "");
    const bool is_private = json_is_true(json_at(account, "private"));
    json_t *member;
    size_t i;

    json_put_int_if(account, "lost_seconds",
                    sees_all && !is_private && !json_object_get(closed, name), 0);
    json_array_foreach (json_at(account, "members"), i, member)
        json_put_int_if(member, "lost_seconds",
                        sees_all || text_equal(json_text_at(member, "user"), caller->user), 0);
}

static json_t *begin_answer(struct hub *hub, struct ledger_order *order)
{
    const struct request *request = order->request;
    json_t *answer = json_incref(request->answer);
    json_t *ledger = json_put_object(answer, "ledger");
    json_t *closed, *account, *child;
    size_t i, j;

    order->span =
        api_ledger_span(hub, request->now_ms, order->span, json_put_array(ledger, "notes"));
    json_put_int(ledger, "since", order->span.from_ms / SECOND_MS);
    json_put_int(ledger, "until", order->span.to_ms / SECOND_MS);
    if (!span_length_ms(order->span))
        return answer;
    closed = json_object();
    trace_lineage(hub, &request->caller, json_put_array(answer, LINEAGE), closed);
    json_array_foreach (json_at(answer, "accounts"), i, account) {
        open_figures(hub, &request->caller, closed, account);
        json_array_foreach (json_at(account, "sub_accounts"), j, child)
            open_figures(hub, &request->caller, closed, child);
    }
    json_decref(closed);
    return answer;
}

static void put_amounts(json_t *item, const struct amounts *amounts)
{
    static const struct amounts none;
    double held_ms = 0;

    if (json_is_null(json_at(item, "lost_seconds")))
        return;
    amounts = amounts ? amounts : &none;
    for (int state = 0; state < STATE_COUNT; state++)
        held_ms += amounts->state_ms[state];
    json_put_measure(item, "gpu_seconds", round(held_ms / SECOND_MS));
    json_put_measure(item, "lost_seconds", round(amounts->lost_ms / SECOND_MS));
    json_put_measure(item, "unknown_seconds", round(amounts->state_ms[STATE_UNKNOWN] / SECOND_MS));
}

static char *key_of(const json_t *account, const json_t *member)
{
    return ledger_member_key(json_text_at(account, "account"), json_text_at(member, "user"),
                             json_text_at(member, "partition"));
}

static struct amounts *sum_for(struct map *sums, const char *key)
{
    if (!map_get(sums, key))
        map_put(sums, key, xcalloc(1, sizeof(struct amounts)));
    return map_get(sums, key);
}

/* As in Slurm, a job falls to its user's association for its partition, if there is one, and else
 * to the one for any partition. An account's own sum is under its name. */
static void add_up(struct map *sums, const json_t *accounts, const struct ledger *ledger)
{
    const json_t *account, *member;
    size_t i, j;

    json_array_foreach (accounts, i, account) {
        json_array_foreach (json_at(account, "members"), j, member) {
            char *key = key_of(account, member);

            sum_for(sums, key);
            free(key);
        }
    }
    vec_each (row, &ledger->rows) {
        char *key = xstrdup((*row)->name);

        if (!map_get(sums, key))
            strrchr(key, LEDGER_KEY_SEPARATOR)[1] = '\0';
        amounts_add(sum_for(sums, key), &(*row)->amounts);
        *strchr(key, LEDGER_KEY_SEPARATOR) = '\0';
        amounts_add(sum_for(sums, key), &(*row)->amounts);
        free(key);
    }
}

static void fill_answer(json_t *answer, struct ledger *ledger, const struct ledger_order *order,
                        const struct prices *prices)
{
    struct map sums = { 0 };
    json_t *account, *item;
    size_t i, j;

    (void)order;
    (void)prices;
    add_up(&sums, json_at(answer, "accounts"), ledger);
    json_array_foreach (json_at(answer, LINEAGE), i, item)
        amounts_add(sum_for(&sums, json_text_at(item, "parent")),
                    sum_for(&sums, json_text_at(item, "account")));
    json_object_del(answer, LINEAGE);
    json_array_foreach (json_at(answer, "accounts"), i, account) {
        put_amounts(account, map_get(&sums, json_text_at(account, "account")));
        json_array_foreach (json_at(account, "sub_accounts"), j, item)
            put_amounts(item, map_get(&sums, json_text_at(item, "account")));
        json_array_foreach (json_at(account, "members"), j, item) {
            char *key = key_of(account, item);

            put_amounts(item, map_get(&sums, key));
            free(key);
        }
    }
    api_ledger_note_gaps(ledger, json_at(answer, "ledger.notes"));
    map_free(&sums, free);
}

/* A tree without its root is only the part that Slurm shows to the hub's own user. */
static bool lacks_root(const struct briefing *briefing)
{
    const char *kinds = snapshot_parameter(&briefing->lists, "PrivateData");

    vec_each (row, &briefing->lists.shares) {
        if (!*row->user && text_equal(row->account, SHARE_ROOT))
            return false;
    }
    return briefing_freshness(briefing, SNAPSHOT_SHARES)->time_ms && kinds &&
           text_list_has(kinds, "usage");
}

void api_shares(struct hub *hub, struct request *request)
{
    struct span span = { -1, request->now_ms };
    struct error err;

    if (!request_time(request, "since", &span.from_ms) ||
        !request_time(request, "until", &span.to_ms) ||
        !request_in_order(request, span.from_ms, span.to_ms))
        return;
    hub_begin(hub);
    if (lacks_root(&hub->briefing))
        request_refuse(request, 503, "no_data",
                       "Slurm keeps the shares from the hub (PrivateData=usage): make the hub's "
                       "user an operator");
    else
        stage_answer(hub, request, &share_view);
    if (hub_end(hub, &err) < 0)
        request_refuse(request, 503, "store_failed", "the hub's store failed: %s", err.message);
    if (request->status != 200 || span.from_ms < 0)
        return;
    /* The answer stays with the request, unsent, until the ledger's turn. */
    request->status = 0;
    ledger_order_place(
        hub, &(struct ledger_order){ request, LEDGER_BY_MEMBER, span, begin_answer, fill_answer });
}

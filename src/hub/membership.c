#include "hub/membership.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/thread.h"
#include "base/user.h"
#include "base/vec.h"

#define FRESH_MS (5 * MINUTE_MS)
#define MOST_LOOKUPS 8

/* The main thread waits so long for a user's first answer, unless an earlier one is overdue. */
#define PATIENCE_MS 200

struct member {
    char *user;
    char *groups;
    int64_t asked_ms; /* by the steady clock */
    bool is_known, is_being_asked;

    /* While it is being asked. */
    pthread_t thread;
    int done_flag;
    char *found; /* the thread's, until it raises the flag */
};

struct memberships {
    struct map by_user;
    struct {
        VEC_MEMBERS(struct member *);
    } asked;
};

struct memberships *memberships_create(void)
{
    return xcalloc(1, sizeof(struct memberships));
}

static void *look_up(void *context)
{
    struct member *member = context;

    member->found = user_groups(member->user);
    flag_raise(member->done_flag);
    return NULL;
}

static void ask(struct memberships *memberships, struct member *member)
{
    member->asked_ms = clock_steady_ms();
    member->is_being_asked = true;
    member->done_flag = flag_create();
    member->thread = thread_start(look_up, member);
    *vec_push(&memberships->asked) = member;
}

/* Takes the answers that have come. Those that have not stay in order, the oldest first. */
static void collect(struct memberships *memberships)
{
    size_t kept = 0;

    vec_each (item, &memberships->asked) {
        struct member *member = *item;

        if (!flag_wait(member->done_flag, 0)) {
            memberships->asked.items[kept++] = member;
            continue;
        }
        pthread_join(member->thread, NULL);
        close(member->done_flag);
        free(member->groups);
        member->groups = member->found;
        member->is_known = true;
        member->is_being_asked = false;
    }
    memberships->asked.count = kept;
}

bool memberships_get(struct memberships *memberships, const char *user, const char **groups)
{
    struct member *member = map_get(&memberships->by_user, user);
    const int64_t now_ms = clock_steady_ms();

    collect(memberships);
    if (!member) {
        member = xcalloc(1, sizeof(*member));
        member->user = xstrdup(user);
        map_put(&memberships->by_user, user, member);
    }
    if (!member->is_being_asked && memberships->asked.count < MOST_LOOKUPS &&
        (!member->is_known || now_ms - member->asked_ms > FRESH_MS)) {
        ask(memberships, member);
        if (!member->is_known && now_ms - memberships->asked.items[0]->asked_ms < PATIENCE_MS)
            flag_wait(member->done_flag, PATIENCE_MS);
        collect(memberships);
    }
    *groups = member->groups;
    return member->is_known;
}

/* One that is still being asked is left to its thread. */
static void release(void *value)
{
    struct member *member = value;

    if (member->is_being_asked) {
        pthread_detach(member->thread);
        return;
    }
    free(member->user);
    free(member->groups);
    free(member);
}

void memberships_destroy(struct memberships *memberships)
{
    if (memberships->asked.count)
        flag_wait((*vec_last(&memberships->asked))->done_flag, PATIENCE_MS);
    collect(memberships);
    map_free(&memberships->by_user, release);
    vec_free(&memberships->asked);
    free(memberships);
}

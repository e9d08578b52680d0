/* The hub, its view of Slurm, the clocks, and what the agents say of their sources. */
#include <inttypes.h>

#include "base/text.h"
#include "cli/doctor.h"
#include "cli/shipping.h"
#include "report/ailments.h"

#define NOTE(checks, ...) doctor_note(checks, "hub", __VA_ARGS__)
#define TIMEOUT_MS (10 * SECOND_MS)
#define CLOCK_ADVICE "run chrony or another NTP client on both"

/* The hub tells its time in whole seconds. */
#define CLOCK_TOLERANCE_MS (2 * SECOND_MS)
#define NAMES_SHOWN 4

/* The nodes that have one trouble in common. */
struct group {
    char *name;
    const char *advice;
    char *detail; /* of the first */
    enum health_status status;
    size_t count;
    struct buf nodes;
};

struct groups {
    VEC_MEMBERS(struct group);
};

static void check_clock(json_t *checks, const json_t *status, struct span asked)
{
    const int64_t hub_ms = json_int_at(status, "time") * SECOND_MS + SECOND_MS / 2;
    const int64_t ahead_ms = hub_ms < asked.from_ms ? asked.from_ms - hub_ms
                             : hub_ms > asked.to_ms ? asked.to_ms - hub_ms
                                                    : 0;

    if (llabs(ahead_ms) < CLOCK_TOLERANCE_MS)
        NOTE(checks, "clock", HEALTH_OK, NULL, "this machine's agrees with the hub's, within 2 s");
    else
        NOTE(checks, "clock", HEALTH_FAILED, CLOCK_ADVICE,
             "this machine's is about %s %s the hub's",
             clock_duration_label((llabs(ahead_ms) + SECOND_MS / 2) / SECOND_MS).text,
             ahead_ms > 0 ? "ahead of" : "behind");
}

static void check_scheduler(json_t *checks, const json_t *scheduler)
{
    const char *cause = json_text_at(scheduler, "error");
    const char *accounting = json_text_at(scheduler, "accounting_error");

    if (!json_is_true(json_at(scheduler, "stale")))
        NOTE(checks, "slurm", HEALTH_OK, NULL, "last heard %s ago",
             clock_duration_label(json_int_at(scheduler, "age")).text);
    else
        NOTE(checks, "slurm", json_int_at(scheduler, "time") ? HEALTH_FAILED : HEALTH_DEGRADED,
             "see that `squeue --json` works for the hub's user, on its machine", "%s%s%s",
             json_int_at(scheduler, "time") ? "its data is out of date" : "it has never been heard",
             *cause ? ": " : "", cause);
    if (*accounting)
        NOTE(checks, "accounting", HEALTH_DEGRADED,
             "see that `sacct --json` works for the hub's user", "%s", accounting);
}

static void check_deliveries(json_t *checks, const json_t *status)
{
    char *trouble = cli_delivery_trouble(status);

    if (trouble)
        NOTE(checks, "deliveries", HEALTH_DEGRADED,
             "`sweat alert deliveries` lists them, and `sweat alert test` tries a rule's channels",
             "%s", trouble);
    free(trouble);
}

static void check_shipping(json_t *checks, const json_t *status)
{
    struct shipping_notes notes = { 0 };

    shipping_notes(status, &notes);
    vec_each (note, &notes)
        NOTE(checks, note->name, note->status, note->advice, "%s", note->text.message);
    vec_free(&notes);
}

static void check_reclaiming(json_t *checks, const json_t *reclaim)
{
    const char *mode = json_text_at(reclaim, "mode");
    const char *problem = json_text_at(reclaim, "operator_problem");
    const bool is_lacking = json_is_false(json_at(reclaim, "operator"));

    if (!*mode || text_equal(mode, "off"))
        return;
    if (!json_is_true(json_at(reclaim, "polls_slurm")))
        NOTE(checks, "reclaim", HEALTH_DEGRADED, "run the hub where Slurm's commands work",
             "the mode is %s, but the hub does not poll Slurm itself, and so does nothing", mode);
    else if (json_is_true(json_at(reclaim, "operator")))
        NOTE(checks, "reclaim", HEALTH_OK, NULL,
             "the mode is %s, and the hub has operator rights in Slurm", mode);
    else
        NOTE(checks, "reclaim",
             is_lacking && text_equal(mode, "cancel") ? HEALTH_FAILED : HEALTH_DEGRADED,
             "sacctmgr modify user NAME set adminlevel=operator", "the mode is %s; %s", mode,
             *problem ? problem : "its operator rights in Slurm are not checked yet");
}

static void add_to_group(struct groups *groups, const json_t *node, const char *name,
                         enum health_status status, const char *advice, const char *detail)
{
    struct group *group = NULL;

    vec_each (known, groups) {
        if (text_equal(known->name, name) && known->status == status &&
            text_equal_but_for_numbers(known->detail, detail))
            group = known;
    }
    if (!group) {
        group = vec_push(groups);
        *group = (struct group){ xstrdup(name), advice, xstrdup(detail), .status = status };
    }
    if (group->count++ < NAMES_SHOWN)
        buf_join(&group->nodes, ", ", json_text_at(node, "name"));
}

static void check_node(struct groups *groups, const json_t *node)
{
    const char *agent = json_text_at(node, "agent.status");
    const json_t *source;
    size_t i;

    if (text_equal(agent, "silent"))
        add_to_group(groups, node, "agents", HEALTH_FAILED, "see sweat-agent's log there",
                     "silent");
    else if (text_equal(agent, "none") && json_int_at(node, "gpu_count"))
        add_to_group(groups, node, "agents", HEALTH_DEGRADED, "start sweat-agent there",
                     "GPUs, but no agent");
    if (json_is_false(json_at(node, "in_slurm")))
        add_to_group(groups, node, "agents", HEALTH_DEGRADED, "correct that agent's --node",
                     "Slurm has no node of this name");
    if (json_is_true(json_at(node, "agent.shared_name")))
        add_to_group(groups, node, "agents", HEALTH_FAILED, "give each agent its own --node",
                     "several report under this name, so none is heard");
    if (json_int_at(node, "agent.clock_shift"))
        add_to_group(groups, node, "clock", HEALTH_DEGRADED, CLOCK_ADVICE,
                     "over 7 s off the hub's; readings are shifted to match");
    json_array_foreach (json_at(node, "agent.sources"), i, source) {
        if (ailments_source_is_at_fault(node, source))
            add_to_group(groups, node, json_text_at(source, "name"),
                         text_equal(json_text_at(source, "status"), "degraded") ? HEALTH_DEGRADED
                                                                                : HEALTH_FAILED,
                         "run `sweat doctor` there, as the agent's user",
                         json_text_at(source, "message"));
    }
}

static void check_agents(json_t *checks, struct client *client, const json_t *status)
{
    struct groups groups = { 0 };
    struct error err;
    json_t *answer = client_list(client, "/api/v1/nodes", 0, &err);
    const int64_t reporting = json_int_at(status, "agents.reporting");
    const json_t *node;
    size_t i;

    if (!answer)
        NOTE(checks, "agents", HEALTH_FAILED, NULL, "%s", err.message);
    else
        NOTE(checks, "agents", reporting ? HEALTH_OK : HEALTH_DEGRADED,
             reporting ? NULL : "start sweat-agent on each node", "%" PRId64 " reporting",
             reporting);
    json_array_foreach (json_at(answer, "items"), i, node)
        check_node(&groups, node);
    vec_each (group, &groups) {
        if (group->count > NAMES_SHOWN)
            buf_printf(&group->nodes, " and %zu more", group->count - NAMES_SHOWN);
        NOTE(checks, group->name, group->status, group->advice, "%s: %s", group->nodes.data,
             group->detail);
        buf_free(&group->nodes);
        free(group->name);
        free(group->detail);
    }
    vec_free(&groups);
    json_decref(answer);
}

void doctor_check_hub(json_t *checks, struct settings *settings)
{
    struct span asked = { .from_ms = clock_now_ms() };
    struct error err;
    struct client *client = cli_connect(settings, TIMEOUT_MS, &err);
    json_t *status = client ? client_call(client, "GET", "/api/v1/status", NULL, &err) : NULL;
    const char *user = json_text_at(status, "caller.user");

    asked.to_ms = clock_now_ms();
    if (status) {
        NOTE(checks, "hub", HEALTH_OK, NULL, "version %s; you are %s%sin the %s role",
             json_text_at(status, "version"), user, *user ? ", " : "",
             json_text_at(status, "caller.role"));
        check_clock(checks, status, asked);
        check_scheduler(checks, json_at(status, "scheduler"));
        check_deliveries(checks, status);
        check_shipping(checks, status);
        check_reclaiming(checks, json_at(status, "reclaim"));
        if (!json_is_true(json_at(status, "private.nodes")))
            check_agents(checks, client, status);
    } else if (client && !client_last_status(client) &&
               text_equal(settings->client.hub, SETTINGS_DEFAULT_HUB)) {
        NOTE(checks, "hub", HEALTH_ABSENT,
             "if there is one, name it with --hub, SWEAT_HUB, or hub under [client]",
             "none is set, and none answers on this machine");
    } else {
        NOTE(checks, "hub", HEALTH_FAILED, NULL, "%s", err.message);
    }
    json_decref(status);
    client_close(client);
}

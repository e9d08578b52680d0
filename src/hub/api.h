/* The routes' handlers. Each runs between hub_begin and hub_end, for a caller in a fitting role.
 * docs/openapi.yaml describes what they take and give. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"

struct census;
struct ledger;
struct seat;

typedef void api_handler(struct hub *hub, struct request *request);

api_handler api_health, api_status, api_metrics, api_partitions;
api_handler api_login_terms, api_login;
api_handler api_add_link, api_add_session, api_remove_session;
api_handler api_asset;
api_handler api_prometheus;
api_handler api_push;
api_handler api_deliveries, api_delivery;
api_handler api_jobs, api_job, api_timeline, api_why, api_overview;
api_handler api_nodes, api_node;
api_handler api_query, api_events;
api_handler api_findings, api_ledger;
api_handler api_states, api_queue, api_map;
api_handler api_shares;
api_handler api_reclaims;
api_handler api_cluster;
api_handler api_tencent;
api_handler api_replay, api_digests;
api_handler api_rules, api_rule, api_add_rule, api_edit_rule, api_remove_rule;
api_handler api_attach, api_detach, api_silence, api_lift_silence;
api_handler api_alerts, api_test_rule;
api_handler api_tokens, api_add_token, api_remove_token;

/* The latest few events of a node's GPUs, as far as the caller may see them. The caller owns it. */
json_t *api_recent_events(struct hub *hub, const struct request *request, const char *name);

/* The open findings that concern a node, or with NULL any node, likewise. */
json_t *api_node_findings(const struct census *census, const struct caller *caller,
                          const char *node);

/* How many are open, for each kind. NAN where the caller would not get all of the kind, and where
 * none is found only because the scheduler's data is stale. */
void api_count_findings(const struct census *census, const struct caller *caller,
                        double counts[FINDING_KIND_COUNT]);

/* Whether the scheduler is sweat-sim's. */
bool api_is_simulated(const struct hub *hub);

/* The name of a GPU's state, or "held" if that would tell of a job that the caller may not see. */
const char *api_seat_state(const struct census *census, const struct caller *caller,
                           const struct seat *seat);

/* Narrows the span that is asked of a ledger to what is known, in whole seconds, and adds to notes
 * why. It may be left empty. */
struct span api_ledger_span(struct hub *hub, int64_t now_ms, struct span asked, json_t *notes);

/* Adds to notes what a ledger lacks. */
void api_ledger_note_gaps(const struct ledger *ledger, json_t *notes);

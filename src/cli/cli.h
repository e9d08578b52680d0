/* What the commands of `sweat` share. */
#pragma once

#include "client/client.h"
#include "model/options.h"
#include "report/table.h"

struct cli_command {
    struct command_spec spec;
    size_t operand_count;  /* this many are needed */
    size_t optional_count; /* and this many more may follow */

    /* Returns the exit status. */
    int (*run)(struct options *options, const struct command_spec *spec);
};

extern const struct cli_command jobs_command, job_command, nodes_command, node_command,
    query_command, events_command, metrics_command, status_command, token_add_command,
    token_list_command, token_rm_command;
extern const struct cli_command overview_command, completion_command, explain_command;
extern const struct cli_command why_command;
extern const struct cli_command export_command;
extern const struct cli_command stat_command, doctor_command, signal_list_command,
    signal_info_command, signal_read_command, signal_write_command, signal_session_command;
extern const struct cli_command findings_command, ledger_command;
extern const struct cli_command run_command;
extern const struct cli_command cluster_command;
extern const struct cli_command share_command;
extern const struct cli_command reclaim_command;
extern const struct cli_command top_command;
extern const struct cli_command web_command;
extern const struct cli_command alert_list_command, alert_show_command, alert_add_command,
    alert_edit_command, alert_rm_command, alert_attach_command, alert_detach_command,
    alert_silence_command, alert_test_command, alert_history_command;
extern const struct cli_command alert_replay_command, alert_digest_command;
extern const struct cli_command alert_deliveries_command;

/* --hub and the like; --json and --csv; and --json alone, for what is no list. */
extern const struct option_spec cli_hub_options[], cli_output_options[], cli_json_option[];

/* A client for the hub that the settings name, as whoever the user is. */
struct client *cli_connect(struct settings *settings, int64_t timeout_ms, struct error *err);

/* Leaves *time_ms alone if the flag was not given. Returns OPTIONS_GO_ON, or the exit status. */
int cli_read_time(const struct options *options, const struct command_spec *spec, const char *flag,
                  int64_t *time_ms);

/* A request to the hub, being put together. Start it with cli_path. */
struct call {
    struct options *options;
    const struct command_spec *spec;
    struct buf path;
    bool is_errand; /* the hub may take many minutes over it */
    int status;     /* the exit status, once something has gone wrong and has been reported */
};

/* The path is under /api/v1/. operand, unless NULL, is escaped and added after a slash. */
struct call cli_path(struct options *options, const struct command_spec *spec, const char *path,
                     const char *operand);

/* Adds a parameter, unless value is NULL. */
void cli_add(struct call *call, const char *name, const char *value);

/* Passes on a flag as the parameter of its name. One given several times becomes a list. */
void cli_pass(struct call *call, const char *flag);

/* Likewise, as Unix seconds: the hub may be in another zone. */
void cli_pass_time(struct call *call, const char *flag);

/* These make the call and free its path. On failure they return NULL and set call->status. */
json_t *cli_send(struct call *call, const char *method, const json_t *body);
json_t *cli_list(struct call *call, size_t limit);

/* Prints whole if --json was given, or the items if --csv was. False if neither was. */
bool cli_print_data(const struct options *options, const json_t *whole,
                    const struct column *columns, const json_t *items);

/* Prints an item of the list of findings, on a few lines. */
void cli_print_finding(const json_t *finding);

/* What the hub's status says of deliveries that are failing, for the caller to free, or NULL. */
char *cli_delivery_trouble(const json_t *status);

/* Says on stderr if the answer's scheduler data is old. */
void cli_warn_if_stale(const json_t *answer);

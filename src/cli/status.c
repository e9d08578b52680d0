/* sweat status. */
#include <ctype.h>
#include <inttypes.h>

#include "cli/cli.h"
#include "cli/shipping.h"
#include "report/print.h"

static void print_totals(const char *label, const json_t *counts)
{
    struct buf text = { 0 };

    print_counts(&text, counts);
    print_line("%-10s %s", label, text.length ? text.data : "none");
    buf_free(&text);
}

static void print_agents(const json_t *agents)
{
    print_line("Agents     %" PRId64 " reporting, %" PRId64 " silent; nodes without one: %" PRId64,
               json_int_at(agents, "reporting"), json_int_at(agents, "silent"),
               json_int_at(agents, "none"));
}

static void print_scheduler(const json_t *scheduler)
{
    const char *cause = json_text_at(scheduler, "error");

    if (json_int_at(scheduler, "time"))
        print_line("Slurm      last heard %s ago%s%s",
                   clock_duration_label(json_int_at(scheduler, "age")).text, *cause ? ": " : "",
                   cause);
    else
        print_line("Slurm      %s", *cause ? cause : "not heard yet");
    if (*json_text_at(scheduler, "accounting_error"))
        print_line("Accounting %s", json_text_at(scheduler, "accounting_error"));
}

static void print_cluster(const json_t *status)
{
    if (*json_text_at(status, "withheld"))
        print_line("Withheld   from the hub, whose user is no operator in Slurm: %s",
                   json_text_at(status, "withheld"));
    if (json_is_true(json_at(status, "private.nodes"))) {
        print_line("Nodes      not shown: Slurm may keep them private");
    } else {
        print_agents(json_at(status, "agents"));
        print_totals("GPUs", json_at(status, "gpus"));
    }
    print_totals(json_is_true(json_at(status, "private.jobs")) ? "Your jobs" : "Jobs",
                 json_at(status, "jobs"));
}

static void print_deliveries(const json_t *status)
{
    char *trouble = cli_delivery_trouble(status);

    if (trouble)
        print_line("Alerts     %s; see sweat alert deliveries", trouble);
    free(trouble);
}

static void print_shipping(const json_t *status)
{
    struct shipping_notes notes = { 0 };

    shipping_notes(status, &notes);
    vec_each (note, &notes)
        print_line("%c%-9s %s", toupper(*note->name), note->name + 1, note->text.message);
    vec_free(&notes);
}

static int run_status(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "status", NULL);
    json_t *status = cli_send(&call, "GET", NULL);
    const char *user = json_text_at(status, "caller.user");

    if (!status)
        return call.status;
    if (!cli_print_data(options, status, NULL, NULL)) {
        print_line("Hub        %s, version %s", options->settings.client.hub,
                   json_text_at(status, "version"));
        if (json_is_true(json_at(status, "simulated")))
            print_line("Cluster    SIMULATED: its nodes, jobs and readings are made up");
        print_line("You        %s%sin the %s role", user, *user ? ", " : "",
                   json_text_at(status, "caller.role"));
        print_scheduler(json_at(status, "scheduler"));
        print_cluster(status);
        print_deliveries(status);
        print_shipping(status);
    }
    json_decref(status);
    return EXIT_SUCCESS;
}

const struct cli_command status_command = {
    .spec = { .name = "sweat status",
              .summary = "Show the hub, who it takes you for, and the cluster's totals.",
              .options = { cli_json_option, cli_hub_options },
              .examples = "  sweat status --hub https://hub:8370\n" },
    .run = run_status,
};

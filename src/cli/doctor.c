/* sweat doctor. */
#include "cli/doctor.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "base/user.h"
#include "report/print.h"
#include "slurm/conf.h"
#include "sources/sampler.h"

static const struct option_spec flags[] = {
    { "node", 0, "NAME", "agent.node", "this node's name in Slurm (the short host name)" },
    { "dcgm", 0, NULL, "agent.dcgm", "try DCGM, even if the settings leave it off" },
    { "sysroot", 0, "DIR", "agent.sysroot", "read proc, sys and dev under DIR" },
    { 0 },
};

static const struct column check_columns[] = {
    { .key = "scope" },   { .key = "name" },   { .key = "status" },
    { .key = "message" }, { .key = "advice" }, { 0 },
};

static void write_device(struct buf *cell, const json_t *gpu)
{
    if (json_is_integer(json_at(gpu, "minor")))
        buf_printf(cell, "/dev/nvidia%d", (int)json_int_at(gpu, "minor"));
}

static const struct column gpu_columns[] = {
    { "name", "GPU", .kind = COLUMN_TEXT },
    { "slurm_index", "SLURM", .kind = COLUMN_NUMBER },
    { "minor", "DEVICE", .write = write_device },
    { "counters", "COUNTERS", .kind = COLUMN_TEXT },
    { "model", "MODEL", .kind = COLUMN_TEXT, .spare = 1 },
    { "uuid", "UUID", .kind = COLUMN_TEXT, .spare = 2 },
    { 0 },
};

void doctor_note(json_t *checks, const char *scope, const char *name, enum health_status status,
                 const char *advice, const char *format, ...)
{
    json_t *check = json_append_object(checks);
    char message[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    json_put_text(check, "scope", scope);
    json_put_text(check, "name", name);
    json_put_text(check, "status", health_status_name(status));
    json_put_text(check, "message", message);
    json_put_text(check, "advice", advice);
}

static void print_checks(const json_t *report, const char *scope)
{
    const json_t *check;
    size_t i;

    json_array_foreach (json_at(report, "checks"), i, check) {
        const char *message = json_text_at(check, "message");

        if (!text_equal(json_text_at(check, "scope"), scope))
            continue;
        print_line("  %-8s  %-*s%s", json_text_at(check, "status"), *message ? 13 : 0,
                   json_text_at(check, "name"), message);
        if (*json_text_at(check, "advice"))
            print_line("%25sTry: %s", "", json_text_at(check, "advice"));
    }
}

static void print_doctors_report(const json_t *report)
{
    print_line("This machine, %s, as %s", json_text_at(report, "node"),
               json_text_at(report, "user"));
    print_checks(report, "machine");
    if (json_array_size(json_at(report, "gpus"))) {
        putchar('\n');
        table_print(gpu_columns, json_at(report, "gpus"));
    }
    putchar('\n');
    print_line("The hub, at %s", json_text_at(report, "hub"));
    print_checks(report, "hub");
}

static int run_doctor(struct options *options, const struct command_spec *spec)
{
    struct settings *settings = &options->settings;
    json_t *report = json_object();
    json_t *checks = json_put_array(report, "checks");
    char *user = user_name(geteuid());
    int status = EXIT_SUCCESS;
    char host[NAME_SIZE];
    struct error err;

    (void)spec;
    sampler_name_host(host);
    if (!*settings->agent.node)
        xreplace(&settings->agent.node, host);
    slurm_conf_find_slurmd_log(&settings->agent, host);
    json_put_array(report, "gpus");
    json_put_text(report, "node", settings->agent.node);
    json_put_text(report, "user", user);
    json_put_text(report, "hub", settings->client.hub);
    if (doctor_check_machine(report, settings, &err) < 0)
        doctor_note(checks, "machine", "sysroot", HEALTH_FAILED, NULL, "%s", err.message);
    doctor_check_hub(checks, settings);
    if (!cli_print_data(options, report, check_columns, checks))
        print_doctors_report(report);
    for (size_t i = 0; i < json_array_size(checks); i++) {
        if (text_equal(json_text_at(json_array_get(checks, i), "status"), "failed"))
            status = EXIT_FAILURE;
    }
    json_decref(report);
    free(user);
    return status;
}

const struct cli_command doctor_command = {
    .spec = { .name = "sweat doctor",
              .summary = "Check this machine's sources and the hub, and say what to mend.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat doctor --dcgm --json\n"
                          "  sudo sweat doctor           with the rights that the agent has\n" },
    .run = run_doctor,
};

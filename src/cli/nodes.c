/* sweat nodes, and sweat node. */
#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "report/ailments.h"
#include "report/events.h"
#include "report/print.h"
#include "report/troubles.h"

static void write_states(struct buf *cell, const json_t *node)
{
    print_counts(cell, json_at(node, "states"));
}

/* One word if all is well. */
static void write_agent(struct buf *cell, const json_t *node)
{
    struct strings troubles = { 0 };

    if (text_equal(json_text_at(node, "agent.status"), "silent")) {
        buf_printf(
            cell, "silent for %s",
            clock_duration_label(clock_now_ms() / SECOND_MS - json_int_at(node, "agent.time"))
                .text);
        return;
    }
    troubles_of_agent(node, &troubles);
    vec_each (trouble, &troubles)
        buf_join(cell, ", ", *trouble);
    strings_free(&troubles);
    if (!cell->length)
        buf_puts(cell, text_equal(json_text_at(node, "agent.status"), "none") ? "none" : "ok");
}

static const struct column node_columns[] = {
    { "name", "NODE", .kind = COLUMN_TEXT },
    { "state", "STATE", .kind = COLUMN_STATE },
    { .key = "reason" },
    { .key = "partitions" },
    { "gpu_type", "TYPE", .kind = COLUMN_NAME },
    { "gpu_count", "GPUS", .write = write_states },
    { "util_mean", "UTIL", COLUMN_NUMBER, .unit = "%" },
    { "metrics.cpu.util", "CPU", COLUMN_NUMBER, .unit = "%", .spare = 1 },
    { "metrics.mem.used", "MEMORY", COLUMN_NUMBER, "bytes", .whole_key = "metrics.mem.total",
      .spare = 2 },
    { .key = "metrics.mem.total" },
    { .key = "cpus_allocated" },
    { .key = "cpu_count" },
    { "agent.status", "AGENT", .write = write_agent },
    { .key = "agent.time" },
    { 0 },
};

static const struct option_spec flags[] = {
    { "partition", 'p', "NAMES", NULL, "only nodes in these partitions" },
    { 0 },
};

static int run_nodes(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "nodes", NULL);
    const json_t *items;
    json_t *answer;

    cli_pass(&call, "partition");
    answer = cli_list(&call, 0);
    if (!answer)
        return call.status;
    items = json_at(answer, "items");
    if (!cli_print_data(options, items, node_columns, items)) {
        if (json_array_size(items))
            table_print(node_columns, items);
        else
            log_line("no nodes to show");
    }
    cli_warn_if_stale(answer);
    json_decref(answer);
    return EXIT_SUCCESS;
}

const struct cli_command nodes_command = {
    .spec = { .name = "sweat nodes",
              .summary = "List nodes, with the states of their GPUs.",
              .options = { flags, cli_output_options, cli_hub_options },
              .examples = "  sweat nodes --partition gpu\n" },
    .run = run_nodes,
};

static void write_state(struct buf *cell, const json_t *gpu)
{
    buf_puts(cell, *json_text_at(gpu, "state") ? json_text_at(gpu, "state") : "held");
}

static void write_jobs(struct buf *cell, const json_t *gpu)
{
    const json_t *job;
    size_t i;

    json_array_foreach (json_at(gpu, "jobs"), i, job)
        buf_printf(cell, "%s%s %s", i ? ", " : "", json_text_at(job, "id"),
                   json_text_at(job, "user"));
    if (cell->length && json_int_at(gpu, "hidden_jobs"))
        buf_printf(cell, " and %" PRId64 " more", json_int_at(gpu, "hidden_jobs"));
    if (json_is_true(json_at(gpu, "shared")))
        buf_join(cell, " ", "(shared)");
}

static void write_util(struct buf *cell, const json_t *gpu)
{
    buf_puts(cell, units_label(json_number_at(gpu, json_is_integer(json_at(gpu, "slice"))
                                                       ? "metrics.gpu.engine_active"
                                                       : "metrics.gpu.util"),
                               "%")
                       .text);
}

static const struct column gpu_columns[] = {
    { "name", "GPU", .kind = COLUMN_TEXT },
    { .key = "uuid" },
    { .key = "model" },
    { .key = "minor" },
    { "slurm_index", "SLURM", .kind = COLUMN_NUMBER, .spare = 1 },
    { "state", "STATE", COLUMN_STATE, .write = write_state },
    { "job_ids", "JOB", .write = write_jobs },
    { "metrics.gpu.util", "UTIL", COLUMN_NUMBER, .write = write_util },
    { "metrics.gpu.mem_used", "MEMORY", COLUMN_NUMBER, "bytes",
      .whole_key = "metrics.gpu.mem_total" },
    { .key = "metrics.gpu.mem_total" },
    { "metrics.gpu.power", "POWER", COLUMN_NUMBER, "W", .whole_key = "metrics.gpu.power_limit" },
    { .key = "metrics.gpu.power_limit" },
    { "metrics.gpu.temperature", "TEMP", COLUMN_NUMBER, .unit = "°C", .spare = 2 },
    { "metrics.gpu.processes", "PROCS", .kind = COLUMN_NUMBER, .spare = 3 },
    { "metrics.gpu.sm_active", "SM", COLUMN_NUMBER, .unit = "%", .spare = 4 },
    { .key = "shared" },
    { 0 },
};

static void print_host(const json_t *node)
{
    const char *reason = json_text_at(node, "reason");

    if (*json_text_at(node, "state")) {
        print_line("  Slurm   %s%s%s%s; %" PRId64 " of %" PRId64 " CPUs and %s allocated",
                   json_text_at(node, "state"), *reason ? " (" : "", reason, *reason ? ")" : "",
                   json_int_at(node, "cpus_allocated"), json_int_at(node, "cpu_count"),
                   units_ratio_label(json_number_at(node, "memory_allocated"),
                                     json_number_at(node, "memory"), "bytes")
                       .text);
    }
    if (json_is_false(json_at(node, "in_slurm")))
        print_line("  Slurm   has no node of this name; if it should, correct the agent's --node");
    if (json_object_size(json_at(node, "metrics")))
        print_line("  In use  %s of %s CPUs, and %s",
                   units_label(json_number_at(node, "metrics.cpu.util"), "%").text,
                   units_label(json_number_at(node, "metrics.cpu.count"), "count").text,
                   units_ratio_label(json_number_at(node, "metrics.mem.used"),
                                     json_number_at(node, "metrics.mem.total"), "bytes")
                       .text);
}

static void print_agent(const json_t *node)
{
    const json_t *agent = json_at(node, "agent");
    const int64_t shift_s = json_int_at(agent, "clock_shift");
    const json_t *source;
    size_t i;

    if (json_int_at(agent, "time"))
        print_line("  Agent   %s; last reading at %s", json_text_at(agent, "status"),
                   clock_time_label(json_int_at(agent, "time"), "%F %T %Z").text);
    else
        print_line("  Agent   none has reported under this name");
    if (json_is_true(json_at(agent, "shared_name")))
        print_line("  Note    several agents report under this name, so none of them is heard");
    if (shift_s)
        print_line("  Note    its clock is about %s %s the hub's; readings are shifted to match",
                   clock_duration_label(llabs(shift_s)).text, shift_s > 0 ? "behind" : "ahead of");
    json_array_foreach (json_at(agent, "sources"), i, source) {
        if (ailments_source_is_at_fault(node, source) ||
            (text_equal(json_text_at(source, "name"), "nvml") && *json_text_at(source, "message")))
            print_line("  Note    %s %s: %s", json_text_at(source, "name"),
                       json_text_at(source, "status"), json_text_at(source, "message"));
    }
}

static void print_strangers(const json_t *gpu)
{
    const json_t *process;
    size_t i;

    json_array_foreach (json_at(gpu, "processes"), i, process) {
        const char *owner = json_text_at(process, "owner");
        struct buf whose = { 0 };

        if (text_equal(owner, "no_job"))
            buf_printf(&whose, "of uid %" PRId64 ", outside any job's cgroup",
                       json_int_at(process, "uid"));
        else if (text_equal(owner, "other_job") && json_int_at(process, "raw_id"))
            buf_printf(&whose, "of job %" PRId64 ", which does not hold it",
                       json_int_at(process, "raw_id"));
        else if (text_equal(owner, "other_job"))
            buf_printf(&whose, "of job %s, which does not hold it", json_text_at(process, "sluid"));
        if (whose.length)
            print_line("  Check   %s has process %" PRId64 " %s", json_text_at(gpu, "name"),
                       json_int_at(process, "pid"), whose.data);
        buf_free(&whose);
    }
}

static bool has_stray_finding(const json_t *node, const json_t *gpu)
{
    const json_t *finding;
    size_t i;

    json_array_foreach (json_at(node, "findings"), i, finding) {
        const json_t *names = json_at(finding, "gpus");

        for (size_t j = 0; j < json_array_size(names); j++) {
            if (text_equal(json_text_at(finding, "kind"), "stray_process") &&
                json_equal(json_array_get(names, j), json_at(gpu, "name")))
                return true;
        }
    }
    return false;
}

static void print_cards_and_events(const json_t *node)
{
    const json_t *item;
    size_t i;

    json_array_foreach (json_at(node, "split_cards"), i, item)
        print_line("  MIG     %s is split into slices; power %s, temperature %s",
                   json_text_at(item, "name"),
                   units_ratio_label(json_number_at(item, "metrics.gpu.power"),
                                     json_number_at(item, "metrics.gpu.power_limit"), "W")
                       .text,
                   units_label(json_number_at(item, "metrics.gpu.temperature"), "°C").text);
    json_array_foreach (json_at(node, "events"), i, item) {
        struct buf summary = { 0 };

        events_summarise(&summary, item);
        print_line("  Event   %s  %s", clock_time_label(json_int_at(item, "time"), "%F %T %Z").text,
                   summary.data);
        buf_free(&summary);
    }
}

static void print_ailments(const json_t *cards)
{
    const json_t *card;
    size_t i;

    json_array_foreach (cards, i, card) {
        const struct ailments found = ailments_find(json_at(card, "metrics"));

        if (found.advice)
            print_line("  Check   %s has %s; %s", json_text_at(card, "name"), found.text,
                       found.advice);
    }
}

static void print_node(const json_t *node)
{
    const json_t *gpus = json_at(node, "gpus");
    const json_t *gpu;
    size_t i;

    if (json_array_size(gpus))
        print_line("Node %s   %zu x %s", json_text_at(node, "name"), json_array_size(gpus),
                   *json_text_at(node, "gpu_type") ? json_text_at(node, "gpu_type") : "GPU");
    else
        print_line("Node %s   no GPUs", json_text_at(node, "name"));
    print_host(node);
    print_agent(node);
    print_cards_and_events(node);
    /* With no scheduler, every process is outside a job. */
    json_array_foreach (*json_text_at(node, "state") ? gpus : NULL, i, gpu) {
        if (!has_stray_finding(node, gpu))
            print_strangers(gpu);
    }
    if (json_array_size(gpus)) {
        putchar('\n');
        table_print(gpu_columns, gpus);
    }
    print_ailments(gpus);
    print_ailments(json_at(node, "split_cards"));
    for (i = 0; i < json_array_size(json_at(node, "findings")); i++) {
        putchar('\n');
        cli_print_finding(json_array_get(json_at(node, "findings"), i));
    }
}

/* CSV has no place for a list of objects. */
static void flatten_jobs(json_t *gpus)
{
    json_t *gpu;
    size_t i;

    json_array_foreach (gpus, i, gpu) {
        json_t *ids = json_put_array(gpu, "job_ids");

        for (size_t j = 0; j < json_array_size(json_at(gpu, "jobs")); j++)
            json_array_append(ids, json_at(json_array_get(json_at(gpu, "jobs"), j), "id"));
    }
}

static int run_node(struct options *options, const struct command_spec *spec)
{
    struct call call = cli_path(options, spec, "nodes/", options->operands.items[0]);
    json_t *node = cli_send(&call, "GET", NULL);

    if (!node)
        return call.status;
    if (options_get(options, "csv"))
        flatten_jobs(json_at(node, "gpus"));
    if (!cli_print_data(options, node, gpu_columns, json_at(node, "gpus")))
        print_node(node);
    cli_warn_if_stale(node);
    json_decref(node);
    return EXIT_SUCCESS;
}

const struct cli_command node_command = {
    .spec = { .name = "sweat node",
              .operands = "NAME",
              .summary = "Show one node: its GPUs, who holds them, and how its agent fares.",
              .options = { cli_output_options, cli_hub_options },
              .examples = "  sweat node gpu01\n" },
    .operand_count = 1,
    .run = run_node,
};

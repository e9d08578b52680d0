/* sweat cluster. */
#include "outlook/cluster.h"

#include <stdio.h>

#include "base/log.h"
#include "cli/cluster_print.h"
#include "cli/consult.h"

static const struct option_spec flags[] = {
    { "part", 0, "PART", NULL, "gpu (the default), cpu, largemem or all" },
    { "jobs", 0, "KIND", NULL, "all (the default), whole for whole nodes, or shared" },
    { "unit", 0, "UNIT", NULL, "gpus (the default for gpu), nodes, cores or memory" },
    { "partition", 'p', "NAMES", NULL, "only these, hidden or not" },
    { 0 },
};

static const struct column columns[] = {
    { .key = "type" },     { .key = "gpu_memory" }, { .key = "from" },    { .key = "time_limit" },
    { .key = "unit" },     { .key = "available" },  { .key = "running" }, { .key = "reserved" },
    { .key = "stranded" }, { .key = "down" },       { .key = "total" },   { 0 },
};

/* One for each type in each band. */
static json_t *rows_of(const json_t *answer)
{
    json_t *rows = json_array();
    const json_t *type;
    json_t *cell;
    size_t i, at;

    json_array_foreach (json_at(answer, "types"), i, type) {
        json_array_foreach (json_at(type, "bands"), at, cell) {
            json_t *row = json_append_object(rows);

            json_object_update(row, json_array_get(json_at(answer, "bands"), at));
            json_object_update(row, cell);
            json_object_set(row, "type", json_at(type, "name"));
            json_object_set(row, "gpu_memory", json_at(type, "gpu_memory"));
            json_object_set(row, "unit", json_at(answer, "unit"));
        }
    }
    return rows;
}

static int run_cluster(struct options *options, const struct command_spec *spec)
{
    int status = EXIT_SUCCESS;
    json_t *answer =
        consult(options, spec, &cluster_view, NULL, "part,jobs,unit,partition", &status);
    const json_t *note;
    json_t *rows;
    size_t i;

    if (!answer)
        return status;
    rows = rows_of(answer);
    if (!cli_print_data(options, answer, columns, rows)) {
        cluster_print(answer);
        putchar('\n');
        consult_print_age(answer, "scheduler");
    }
    if (options_get(options, "csv")) {
        json_array_foreach (json_at(answer, "notes"), i, note)
            log_line("%s", json_is_string(note) ? json_string_value(note) : "");
    }
    cli_warn_if_stale(answer);
    json_decref(rows);
    json_decref(answer);
    return EXIT_SUCCESS;
}

const struct cli_command cluster_command = {
    .spec = { .name = "sweat cluster",
              .summary = "Show what is free, by type of node and the job's time limit.",
              .options = { flags, consult_options, cli_hub_options },
              .examples = "  sweat cluster\n"
                          "  sweat cluster --jobs whole --unit nodes\n"
                          "  sweat cluster --part largemem --unit memory\n"
                          "  sweat cluster --partition debug --direct --json\n" },
    .run = run_cluster,
};

#include "report/print_why.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "report/print.h"

#define MIB 1048576.0

/* Figures that are this much older than the queue are said to be. */
#define LAG_TOLD_S 30

static const struct column type_columns[] = {
    { "type", "NODE TYPE", .kind = COLUMN_TEXT },
    { "total", "TOTAL", .kind = COLUMN_FIGURE },
    { "busy", "BUSY", .kind = COLUMN_FIGURE },
    { "idle", "IDLE", .kind = COLUMN_FIGURE },
    { "reserved", "RESERVED", .kind = COLUMN_FIGURE },
    { "down", "DOWN", .kind = COLUMN_FIGURE },
    { 0 },
};

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* Prints the line, and empties it. */
static void flush(const char *label, struct buf *line)
{
    print_detail(label, buf_text(line));
    buf_free(line);
}

static void put_lower(struct buf *out, const char *text)
{
    for (; *text; text++)
        buf_putc(out, (char)tolower((unsigned char)*text));
}

static struct label since(const json_t *answer, const json_t *job, const char *key)
{
    const int64_t elapsed_s = json_int_at(answer, "scheduler.time") - json_int_at(job, key);

    return clock_duration_label(elapsed_s > 0 ? elapsed_s : 0);
}

static struct label moment(int64_t seconds)
{
    return clock_time_label(seconds, "%F %H:%M %Z");
}

static void print_heading(const json_t *answer)
{
    const json_t *job = json_at(answer, "job");
    const int64_t gpus = json_int_at(job, "gpu_count");
    const int64_t nodes = json_int_at(job, "node_count");
    const int64_t least_nodes = json_int_at(answer, "least_nodes");
    const int64_t cpus = json_int_at(job, "cpu_count");
    struct buf line = { 0 };

    print_line("Job %s %s   %s%s%s   %s", json_text_at(job, "id"), json_text_at(job, "name"),
               json_text_at(job, "user"), *json_text_at(job, "account") ? "/" : "",
               json_text_at(job, "account"), json_text_at(job, "partition"));
    if (!json_is_true(json_at(answer, "pending")))
        return;
    if (least_nodes && least_nodes < nodes)
        buf_printf(&line, "%" PRId64 " to ", least_nodes);
    buf_printf(&line, "%" PRId64 " node%s, %" PRId64 " CPU%s", nodes, plural(nodes), cpus,
               plural(cpus));
    if (gpus)
        buf_printf(&line, ", %" PRId64 " %s%sGPU%s", gpus, json_text_at(job, "gpu_type"),
                   *json_text_at(job, "gpu_type") ? " " : "", plural(gpus));
    if (json_int_at(job, "time_limit"))
        buf_printf(&line, " for %s", clock_duration_label(json_int_at(job, "time_limit")).text);
    print_line("Asks for %s%s. Submitted %s ago.", line.data,
               json_int_at(job, "task_count") > 1 ? " for each task" : "",
               since(answer, job, "submit").text);
    buf_free(&line);
}

static void print_not_waiting(const json_t *answer)
{
    const json_t *job = json_at(answer, "job");
    struct buf line = { 0 };

    buf_puts(&line, "It is not waiting: ");
    put_lower(&line, json_text_at(job, "state"));
    if (json_int_at(job, "end"))
        buf_printf(&line, " %s ago", since(answer, job, "end").text);
    else if (json_int_at(job, "start"))
        buf_printf(&line, " on %s, started %s ago", json_text_at(job, "nodes"),
                   since(answer, job, "start").text);
    if (*json_text_at(job, "state_now"))
        buf_printf(&line, "; its GPUs are %s", json_text_at(job, "state_now"));
    buf_putc(&line, '.');
    flush("State", &line);
    buf_printf(&line, "sweat job %s", json_text_at(job, "id"));
    flush("See", &line);
}

static void print_reason(const json_t *reason)
{
    const char *meaning = json_text_at(reason, "meaning");
    char *text = xasprintf("%s%s%s", json_text_at(reason, "code"), *meaning ? ": " : "", meaning);

    print_detail("Reason", text);
    print_detail("Detail", json_text_at(reason, "detail"));
    free(text);
}

static void print_dependencies(const json_t *answer)
{
    const json_t *list = json_at(answer, "dependencies");
    const int64_t more = json_int_at(answer, "dependency_count") - (int64_t)json_array_size(list);
    struct buf line = { 0 };
    const json_t *item;
    size_t i;

    json_array_foreach (list, i, item) {
        json_t *states = json_at(item, "states");
        const char *only = json_object_iter_key(json_object_iter(states));

        buf_printf(&line, "%s%s", i && json_is_true(json_at(answer, "any_dependency")) ? "or " : "",
                   json_text_at(item, "condition"));
        if (*json_text_at(item, "id"))
            buf_printf(&line, " %s: %s", json_text_at(item, "id"), only ? "" : "not in sight");
        if (only && json_object_size(states) == 1 &&
            json_integer_value(json_object_get(states, only)) == 1)
            put_lower(&line, only);
        else
            print_counts(&line, states);
        if (text_equal(json_text_at(item, "status"), "failed"))
            buf_puts(&line, " (this can no longer be met)");
        flush(i ? "" : "Needs", &line);
    }
    if (more > 0)
        print_line("  %-6s and %" PRId64 " more", "", more);
}

static struct label amount_label(const json_t *quota, double amount)
{
    const char *name = json_text_at(quota, "name");
    struct label label;

    if (isnan(amount))
        return (struct label){ "-" };
    if (strstr(name, "Wall"))
        return clock_duration_label((int64_t)fmin(amount, 1e12) * 60);
    if (text_equal(json_text_at(quota, "tres"), "mem") && !strstr(name, "Mins"))
        return units_label(amount * MIB, "bytes");
    snprintf(label.text, sizeof(label.text), "%.15g", round(amount * 10) / 10);
    return label;
}

static void write_owner(struct buf *line, const json_t *quota)
{
    const char *user = json_text_at(quota, "user");
    const char *account = json_text_at(quota, "account");
    const char *partition = json_text_at(quota, "partition");

    if (*json_text_at(quota, "qos")) {
        buf_printf(line, "QOS %s%s%s", json_text_at(quota, "qos"),
                   *partition ? ", which belongs to partition " : "", partition);
        if (*user || *account)
            buf_printf(line, ", for %s %s%s", *user ? "user" : "account", user, account);
        return;
    }
    if (*user)
        buf_printf(line, "user %s in ", user);
    buf_printf(line, "account %s%s%s", account, *partition ? " and partition " : "", partition);
}

static void print_quota(const json_t *answer, const json_t *quota)
{
    const json_t *jobs = json_at(quota, "jobs");
    const int64_t more = json_int_at(quota, "job_count") - (int64_t)json_array_size(jobs);
    const double used = json_number_at(quota, "used");
    const double asked = json_number_at(quota, "requested");
    const char *tres = json_text_at(quota, "tres");
    struct buf line = { 0 };
    const json_t *job;
    size_t i;

    buf_printf(&line, "%s %s%s%s of ", json_text_at(quota, "name"), tres, *tres ? "=" : "",
               amount_label(quota, json_number_at(quota, "limit")).text);
    write_owner(&line, quota);
    buf_puts(&line, ": ");
    if (!isnan(used))
        buf_printf(&line, "%s in use, and ", amount_label(quota, used).text);
    buf_printf(&line, "this job asks for %s.",
               isnan(asked) ? "unlimited time" : amount_label(quota, asked).text);
    flush("Limit", &line);
    json_array_foreach (jobs, i, job) {
        buf_printf(&line, "%s %s (%s)", json_text_at(job, "id"), json_text_at(job, "name"),
                   json_text_at(job, "user"));
        if (*tres && json_is_number(json_at(job, "amount")))
            buf_printf(&line, " has %s", amount_label(quota, json_number_at(job, "amount")).text);
        if (json_int_at(job, "start"))
            buf_printf(&line, ", started %s ago", since(answer, job, "start").text);
        if (json_int_at(job, "start") && json_int_at(job, "time_limit"))
            buf_printf(&line, " for %s", clock_duration_label(json_int_at(job, "time_limit")).text);
        if (*json_text_at(job, "state_now"))
            buf_printf(&line, "; GPUs %s", json_text_at(job, "state_now"));
        flush(i ? "" : "Jobs", &line);
    }
    if (more > 0)
        print_line("  %-6s and %" PRId64 " more", "", more);
}

static void write_factors(struct buf *line, const json_t *factors)
{
    static const struct {
        const char *key, *name;
    } parts[] = {
        { "fair_share", "fair share" },
        { "age", "age" },
        { "job_size", "size" },
        { "partition_factor", "partition" },
        { "qos", "QOS" },
        { "association", "association" },
        { "tres", "resources" },
        { "site", "site" },
        { "nice", "nice" },
    };
    const char *separator = ": ";

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const int64_t value = json_int_at(factors, parts[i].key);

        if (!value)
            continue;
        buf_printf(line, "%s%s %" PRId64, separator, parts[i].name,
                   text_equal(parts[i].key, "nice") ? -value : value);
        separator = ", ";
    }
}

static void print_priority(const json_t *answer)
{
    const json_t *list = json_at(answer, "priority.factors");
    const char *basis = json_text_at(answer, "priority.basis");
    const char *problem = json_text_at(answer, "factors_read.error");
    struct buf line = { 0 };
    const json_t *factors;
    size_t i;

    json_array_foreach (list, i, factors) {
        buf_printf(&line, "priority %" PRId64, json_int_at(factors, "priority"));
        if (strchr(json_text_at(answer, "job.partition"), ','))
            buf_printf(&line, " in %s", json_text_at(factors, "partition"));
        write_factors(&line, factors);
        flush(i ? "" : "Score", &line);
    }
    if (json_array_size(list) || !json_is_integer(json_at(answer, "priority.value")))
        return;
    buf_printf(&line, "priority %" PRId64 "%s%s", json_int_at(answer, "priority.value"),
               text_equal(basis, "held")         ? ", since it is held"
               : text_equal(basis, "hand")       ? ", set by hand"
               : text_equal(basis, "submission") ? ", by order of submission"
               : *problem                        ? "; its factors could not be read: "
                          : "; no factors yet (Slurm has them once a job is eligible)",
               *basis ? "" : problem);
    flush("Score", &line);
}

static void print_rank(const json_t *answer)
{
    const json_t *rank = json_at(answer, "rank");
    const json_t *ahead = json_at(rank, "ahead");
    struct buf line = { 0 };
    const json_t *job;
    int64_t listed = 0;
    size_t i;

    print_detail("Rank", json_text_at(answer, "no_rank"));
    if (!json_is_object(rank))
        return;
    buf_printf(&line, "%" PRId64 " of %" PRId64 " waiting for its nodes",
               json_int_at(rank, "position"), json_int_at(rank, "of"));
    if (strchr(json_text_at(answer, "job.partition"), ','))
        buf_printf(&line, " in %s", json_text_at(rank, "partition"));
    json_array_foreach (ahead, i, job) {
        buf_printf(&line, "%s%s", i ? ", " : ", after ", json_text_at(job, "id"));
        listed += json_int_at(job, "task_count");
    }
    if (listed && listed < json_int_at(rank, "position") - 1)
        buf_puts(&line, " and others");
    flush("Rank", &line);
}

static void print_start(const json_t *answer)
{
    const int64_t start_s = json_int_at(answer, "estimated_start");
    struct buf line = { 0 };

    if (start_s)
        buf_printf(&line, "Slurm expects %s, in %s; that can move either way", moment(start_s).text,
                   clock_duration_label(start_s - json_int_at(answer, "scheduler.time")).text);
    else
        buf_puts(&line, "Slurm has no estimate");
    flush("Start", &line);
}

/* Such as QOSMaxWallDurationPerJobLimit, AssocGrpCPURunMinutesLimit and MaxGRESRunMinsPerUser. */
static bool limits_time(const char *code)
{
    return strstr(code, "Wall") || strstr(code, "Minutes") || strstr(code, "RunMins") ||
           strstr(code, "TimeLimit");
}

static void print_shorter(const json_t *answer)
{
    const json_t *offers = json_at(answer, "shorter");
    struct buf line = { 0 };
    const json_t *item;
    size_t i;

    if (json_is_array(offers) && !json_array_size(offers) &&
        !limits_time(json_text_at(answer, "reason.code")))
        print_detail("Time", "a shorter time limit would open no more nodes");
    json_array_foreach (offers, i, item) {
        const int64_t count = json_int_at(item, "total");

        buf_printf(&line, "a limit of %s or less would ",
                   clock_duration_label(json_int_at(item, "time_limit")).text);
        if (json_int_at(item, "until"))
            buf_printf(&line, "fit before reservation %s takes %" PRId64 " of its nodes at %s",
                       json_text_at(item, "reservation"), count,
                       moment(json_int_at(item, "until")).text);
        else
            buf_printf(&line, "open %" PRId64 " more node%s in partition %s", count, plural(count),
                       json_text_at(item, "partition"));
        buf_printf(&line, " (%" PRId64 " idle)", json_int_at(item, "idle"));
        flush(i ? "" : "Time", &line);
    }
}

static void print_other_parts(const json_t *answer)
{
    const json_t *parts = json_at(answer, "other_parts");
    struct buf line = { 0 };
    const json_t *job;
    size_t i;

    json_array_foreach (parts, i, job) {
        buf_printf(&line, "%s%s ", i ? ", " : "", json_text_at(job, "id"));
        put_lower(&line, json_text_at(job, "state"));
        if (*json_text_at(job, "reason"))
            buf_printf(&line, " (%s)", json_text_at(job, "reason"));
    }
    if (json_int_at(answer, "other_part_count") > (int64_t)json_array_size(parts))
        buf_puts(&line, " and more");
    flush("Also", &line);
}

static void print_lag(const json_t *answer, const char *list, const char *age, const char *what)
{
    struct buf line = { 0 };

    if (json_array_size(json_at(answer, list)) &&
        json_int_at(answer, age) >= json_int_at(answer, "scheduler.age") + LAG_TOLD_S)
        buf_printf(&line, "The %s were read %s ago.", what,
                   clock_duration_label(json_int_at(answer, age)).text);
    flush("Note", &line);
}

static void print_nodes(const json_t *nodes)
{
    if (!json_is_object(nodes))
        return;
    if (!json_int_at(nodes, "total")) {
        print_detail("Nodes", "none could run it as it is");
        return;
    }
    putchar('\n');
    table_print(type_columns, json_at(nodes, "types"));
}

void print_why(const json_t *answer)
{
    const json_t *item;
    size_t i;

    print_heading(answer);
    putchar('\n');
    if (!json_is_true(json_at(answer, "pending"))) {
        print_not_waiting(answer);
        print_other_parts(answer);
        return;
    }
    print_reason(json_at(answer, "reason"));
    print_dependencies(answer);
    json_array_foreach (json_at(answer, "quotas"), i, item)
        print_quota(answer, item);
    print_detail("Try", json_text_at(answer, "reason.advice"));
    putchar('\n');
    print_rank(answer);
    print_priority(answer);
    print_start(answer);
    print_shorter(answer);
    print_other_parts(answer);
    json_array_foreach (json_at(answer, "notes"), i, item)
        print_detail("Note", json_is_string(item) ? json_string_value(item) : "");
    print_lag(answer, "priority.factors", "factors_read.age", "priority's factors");
    print_lag(answer, "quotas", "quotas_read.age", "limits");
    print_nodes(json_at(answer, "nodes"));
}

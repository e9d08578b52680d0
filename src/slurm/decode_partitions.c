/* Partitions and reservations. Slurm's JSON lacks a partition's flags, and 22.05 has no JSON for
 * either, so both are also read from scontrol's lines of KEY=VALUE. */
#include "slurm/decode.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "slurm/reply.h"

/* Empty where nobody is singled out. */
static char *names_from(const char *text)
{
    return xstrdup(text_equal(text, "ALL") || text_equal(text, "N/A") ? "" : text);
}

void decode_partition(const json_t *item, struct partitions *partitions)
{
    struct buf state = { 0 };

    reply_state(&state, item, "partition.state");
    *vec_push(partitions) = (struct partition){
        .name = xstrdup(json_text_at(item, "name")),
        .state = buf_take(&state),
        .nodes = xstrdup(json_text_at(item, "nodes.configured")),
        .time_limit_s = reply_time_limit_s(item, "maximums.time"),
        .priority_tier = reply_count(item, "priority.tier"),
        .min_nodes = reply_count(item, "minimums.nodes"),
        .max_nodes = reply_number(item, "maximums.nodes", -1) == 0
                         ? PARTITION_NO_NODES
                         : reply_count(item, "maximums.nodes"),
        .allow_groups = names_from(json_text_at(item, "groups.allowed")),
        .allow_accounts = names_from(json_text_at(item, "accounts.allowed")),
        .deny_accounts = names_from(json_text_at(item, "accounts.deny")),
        .allow_qos = names_from(json_text_at(item, "qos.allowed")),
        .deny_qos = names_from(json_text_at(item, "qos.deny")),
        .qos = names_from(json_text_at(item, "qos.assigned")),
        .lacks_flags = true,
    };
}

/* "[DAYS-]HH:MM:SS" or "UNLIMITED". */
static int64_t parse_time_limit(const char *text)
{
    int64_t days = 0;
    int64_t seconds = 0;
    int64_t part;

    if (text_equal(text, "UNLIMITED"))
        return JOB_UNLIMITED;
    if (strchr(text, '-') && (!number_scan(&text, &days) || !text_skip(&text, "-")))
        return 0;
    for (int i = 0; i < 3 && number_scan(&text, &part); i++) {
        seconds = seconds * 60 + min64(part, UINT32_MAX);
        text_skip(&text, ":");
    }
    return min64(days, UINT32_MAX) * 86400 + seconds;
}

static const char *value_of(const struct strings *words, const char *key)
{
    vec_each (word, words) {
        const char *value = *word;

        if (text_skip(&value, key))
            return text_equal(value, "(null)") ? "" : value;
    }
    return "";
}

/* 0 for UNLIMITED and the like. */
static int64_t number_of(const struct strings *words, const char *key)
{
    int64_t number;

    return number_parse_size(value_of(words, key), &number) ? number : 0;
}

static struct partition partition_from(const struct strings *words)
{
    return (struct partition){
        .name = xstrdup(value_of(words, "PartitionName=")),
        .state = xstrdup(value_of(words, "State=")),
        .nodes = xstrdup(value_of(words, "Nodes=")),
        .time_limit_s = parse_time_limit(value_of(words, "MaxTime=")),
        .priority_tier = number_of(words, "PriorityTier="),
        .min_nodes = number_of(words, "MinNodes="),
        .max_nodes = text_equal(value_of(words, "MaxNodes="), "0") ? PARTITION_NO_NODES
                                                                   : number_of(words, "MaxNodes="),
        .allow_groups = names_from(value_of(words, "AllowGroups=")),
        .allow_accounts = names_from(value_of(words, "AllowAccounts=")),
        .deny_accounts = names_from(value_of(words, "DenyAccounts=")),
        .allow_qos = names_from(value_of(words, "AllowQos=")),
        .deny_qos = names_from(value_of(words, "DenyQos=")),
        .qos = names_from(value_of(words, "QoS=")),
    };
}

void decode_partition_lines(const char *text, struct partitions *partitions)
{
    struct strings lines = { 0 };

    strings_split(&lines, text, "\n");
    vec_each (line, &lines) {
        struct strings words = { 0 };

        strings_split(&words, *line, " ");
        if (*value_of(&words, "PartitionName="))
            *vec_push(partitions) = partition_from(&words);
        strings_free(&words);
    }
    strings_free(&lines);
    decode_partition_flags(text, partitions);
}

static void set_flags(struct partition *partition, const struct strings *words)
{
    partition->is_default = text_equal(value_of(words, "Default="), "YES");
    partition->is_hidden = text_equal(value_of(words, "Hidden="), "YES");
    partition->is_exclusive = text_equal(value_of(words, "OverSubscribe="), "EXCLUSIVE") ||
                              text_equal(value_of(words, "ExclusiveTopo="), "YES") ||
                              text_list_has("NODE,TOPO", value_of(words, "Exclusive="));
    partition->is_exclusive_user = text_equal(value_of(words, "ExclusiveUser="), "YES") ||
                                   text_equal(value_of(words, "Exclusive="), "USER");
    partition->lacks_flags = false;
    partition->is_root_only = text_equal(value_of(words, "RootOnly="), "YES");
    partition->needs_reservation = text_equal(value_of(words, "ReqResv="), "YES");
    partition->max_node_cpus = number_of(words, "MaxCPUsPerNode=");
    partition->max_node_bytes = min64(number_of(words, "MaxMemPerNode="), INT64_MAX >> 20) << 20;
}

void decode_partition_flags(const char *text, struct partitions *partitions)
{
    struct strings lines = { 0 };

    strings_split(&lines, text, "\n");
    vec_each (line, &lines) {
        struct strings words = { 0 };
        const char *name;

        strings_split(&words, *line, " ");
        name = value_of(&words, "PartitionName=");
        vec_each (partition, partitions) {
            if (text_equal(partition->name, name))
                set_flags(partition, &words);
        }
        strings_free(&words);
    }
    strings_free(&lines);
}

static int add_reservation(const char *line, struct reservations *reservations, struct error *err)
{
    const char *name_end = strstr(line, " StartTime=");
    struct strings words = { 0 };
    struct reservation *reservation = vec_push(reservations);

    strings_split(&words, name_end ? name_end : "", " ");
    *reservation = (struct reservation){
        .name = xstrndup(line, name_end ? (size_t)(name_end - line) : strlen(line)),
        .nodes = xstrdup(value_of(&words, "Nodes=")),
        .start_s = number_of(&words, "StartTime="),
        .end_s = number_of(&words, "EndTime="),
        .users = xstrdup(value_of(&words, "Users=")),
        .groups = xstrdup(value_of(&words, "Groups=")),
        .accounts = xstrdup(value_of(&words, "Accounts=")),
        .flags = xstrdup(value_of(&words, "Flags=")),
    };
    if (text_list_has("Unknown,Unlimited,None", value_of(&words, "EndTime=")))
        reservation->end_s = CLOCK_MAX_MS / SECOND_MS;
    strings_free(&words);
    if (!reservation->start_s || !reservation->end_s)
        return error_set(err, "scontrol gives a reservation's times in an unknown form");
    return 0;
}

int decode_reservation_lines(const char *text, struct reservations *reservations, struct error *err)
{
    struct strings lines = { 0 };
    int result = 0;

    strings_split(&lines, text, "\n");
    vec_each (line, &lines) {
        const char *rest = *line;

        if (result == 0 && text_skip(&rest, "ReservationName="))
            result = add_reservation(rest, reservations, err);
    }
    strings_free(&lines);
    if (result == 0 && !reservations->count && !strstr(text, "No reservations"))
        return error_set(err, "scontrol's list of reservations is in an unknown form");
    return result;
}

/* `scontrol show assoc_mgr` has no JSON. Its records are words of KEY=VALUE, where a limit is
 * "5(3)" with its count, "5" without, and "N(3)" or nothing where it is not set. */
#include "slurm/quotas.h"

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"

struct reading {
    struct quotas *quotas;
    struct quota owner; /* of the limits that follow */
    enum {
        IN_RECORD,
        IN_ACCOUNTS,
        IN_USERS
    } place;
    struct map general; /* the limits for each user or account that have their own record */
};

static struct quota *add(struct reading *reading, const char *name, const char *tres, int64_t limit,
                         int64_t used)
{
    struct quota *quota = vec_push(reading->quotas);

    fields_copy(quota_fields, quota, &reading->owner);
    xreplace(&quota->name, name);
    xreplace(&quota->tres, tres);
    quota->limit = limit;
    quota->used = used;
    return quota;
}

static void read_limit(struct reading *reading, const char *name, const char *tres,
                       const char *value)
{
    int64_t limit;
    int64_t used = -1;
    char *key;

    if (!number_scan(&value, &limit))
        return;
    if (text_skip(&value, "(") && !number_scan(&value, &used))
        used = -1;
    add(reading, name, tres, limit, used);
    if (reading->place == IN_RECORD)
        return;
    key = xasprintf("%s %s %s", reading->owner.qos, name, tres);
    if (!map_get(&reading->general, key)) {
        struct quota *general = add(reading, name, tres, limit, -1);

        *general->account = *general->user = '\0';
        map_put(&reading->general, key, reading);
    }
    free(key);
}

static void read_limits(struct reading *reading, const char *name, char *value)
{
    char *rest;

    if (!strstr(name, "TRES")) {
        read_limit(reading, name, "", value);
        return;
    }
    for (char *tres = strtok_r(value, ",", &rest); tres; tres = strtok_r(NULL, ",", &rest)) {
        char *equals = strchr(tres, '=');

        if (equals) {
            *equals = '\0';
            read_limit(reading, name, tres, equals + 1);
        }
    }
}

/* From "alice(1001)". */
static void set_name(char **slot, char *value)
{
    value[strcspn(value, "(")] = '\0';
    xreplace(slot, value);
}

static void start_record(struct reading *reading)
{
    fields_free(quota_fields, &reading->owner);
    reading->owner = (struct quota){ 0 };
    fields_fill(quota_fields, &reading->owner);
    reading->place = IN_RECORD;
}

static void read_pair(struct reading *reading, const char *key, char *value)
{
    struct quota *owner = &reading->owner;

    if (text_equal(key, "ClusterName")) {
        start_record(reading);
    } else if (text_equal(key, "QOS")) {
        start_record(reading);
        set_name(&owner->qos, value);
    } else if (text_equal(key, "Account")) {
        xreplace(&owner->account, value);
    } else if (text_equal(key, "UserName")) {
        set_name(&owner->user, value);
    } else if (text_equal(key, "Partition")) {
        xreplace(&owner->partition, value);
    } else if (text_equal(key, "ParentAccount")) {
        if (!*owner->user || *owner->partition)
            set_name(&add(reading, QUOTA_ASSOCIATION, "", 0, -1)->parent, value);
    } else if (!strncmp(key, "Grp", 3) || !strncmp(key, "Max", 3) || !strncmp(key, "MinTRES", 7)) {
        read_limits(reading, key, value);
    }
}

/* A QOS ends with lists, whose users are "1001" up to 22.05, and later "alice(1001)". */
static void read_heading(struct reading *reading, char *line)
{
    struct quota *owner = &reading->owner;

    if (text_equal(line, "Account Limits")) {
        reading->place = IN_ACCOUNTS;
    } else if (text_equal(line, "User Limits")) {
        reading->place = IN_USERS;
        xreplace(&owner->account, "");
    } else if (reading->place == IN_ACCOUNTS) {
        xreplace(&owner->account, line);
    } else if (reading->place == IN_USERS) {
        char *uid = strchr(line, '(') ? strchr(line, '(') + 1 : line;

        uid[strcspn(uid, ")")] = '\0';
        xreplace(&owner->user, uid);
    }
}

static void read_line(struct reading *reading, char *line)
{
    char *rest;

    line += strspn(line, " ");
    if (!strchr(line, '=')) {
        read_heading(reading, line);
        return;
    }
    for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        char *equals = strchr(word, '=');

        if (!strncmp(word, "Comment=", 8))
            return;
        if (equals) {
            *equals = '\0';
            read_pair(reading, word, equals + 1);
        }
    }
}

static void read_flags(struct reading *reading, char *line)
{
    char *flags = strchr(line, '|');

    if (!flags)
        return;
    *flags++ = '\0';
    start_record(reading);
    xreplace(&reading->owner.qos, line);
    add(reading, QUOTA_OVER_PARTITION, "", text_list_has(flags, QUOTA_OVER_PARTITION), -1);
}

static int ask_lines(struct asker *asker, const char *const *argv, struct reading *reading,
                     void (*read)(struct reading *reading, char *line), struct error *err)
{
    struct buf text = { 0 };
    const int result = ask_text(asker, argv, &text, err);
    char *rest;

    if (result == 0 && text.length) {
        for (char *line = strtok_r(text.data, "\n", &rest); line;
             line = strtok_r(NULL, "\n", &rest))
            read(reading, line);
    }
    buf_free(&text);
    return result;
}

static bool has_rival_qos(const struct quotas *quotas)
{
    const char *first = "";

    vec_each (quota, quotas) {
        if (!*first)
            first = quota->qos;
        else if (*quota->qos && !text_equal(quota->qos, first))
            return true;
    }
    return false;
}

/* Only the database tells which of two QOSs comes first. The limits are of use without that. */
int quotas_ask(struct asker *asker, struct snapshot *snapshot, struct error *err)
{
    static const char *const limits[] = { "scontrol", "show", "assoc_mgr", "flags=assoc,qos",
                                          NULL };
    static const char *const flags[] = {
        "sacctmgr", "-nP", "show", "qos", "format=name,flags", NULL
    };
    struct reading reading = { .quotas = &snapshot->quotas };
    struct error ignored;
    int result;

    start_record(&reading);
    result = ask_lines(asker, limits, &reading, read_line, err);
    if (result == 0 && has_rival_qos(reading.quotas))
        ask_lines(asker, flags, &reading, read_flags, &ignored);
    fields_free(quota_fields, &reading.owner);
    map_free(&reading.general, NULL);
    return result;
}

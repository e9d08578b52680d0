#include "sources/owner.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#define PROC_FILE_MAX_BYTES ((size_t)1 << 20)
#define SLUID_DIGITS 13

static bool is_sluid(const char *name)
{
    return *name == 's' && strspn(name + 1, "0123456789ABCDEFGHJKMNPQRSTVWXYZ") == SLUID_DIGITS &&
           !name[1 + SLUID_DIGITS];
}

/* v1: slurm/uid_N/job_N, or slurm_NODE/... v2: [NODE_]slurmstepd.scope/job_N, or a SLUID there. */
static bool find_job(const struct strings *parts, struct owner *owner)
{
    for (size_t i = 0; i + 1 < parts->count; i++) {
        const char *part = parts->items[i];
        const char *next = parts->items[i + 1];
        const char *scope = strstr(part, "slurmstepd.scope");

        /* Users name their own cgroups below this one. */
        if (text_equal(part, "user.slice"))
            return false;
        if (scope && is_sluid(next)) {
            text_copy(owner->sluid, sizeof(owner->sluid), next);
            return true;
        }
        if (!scope && text_skip(&part, "slurm") && (!*part || *part == '_') &&
            text_skip(&next, "uid_") && i + 2 < parts->count)
            next = parts->items[i + 2];
        else if (!scope)
            continue;
        return text_skip(&next, "job_") && number_parse(next, 1, UINT32_MAX, &owner->job_id);
    }
    return false;
}

struct owner owner_from_cgroups(const char *text)
{
    struct owner owner = { .job_id = OWNER_NO_JOB };
    struct strings lines = { 0 };
    bool found = false;

    strings_split(&lines, text, "\n");
    for (size_t i = 0; !found && i < lines.count; i++) {
        const char *path = strchr(lines.items[i], '/');
        struct strings parts = { 0 };

        strings_split(&parts, path ? path : "", "/");
        found = find_job(&parts, &owner);
        strings_free(&parts);
    }
    strings_free(&lines);
    return owner;
}

static bool read_proc(int root_fd, int64_t pid, const char *name, struct buf *text)
{
    struct error ignored;
    char path[64];

    snprintf(path, sizeof(path), "proc/%" PRId64 "/%s", pid, name);
    return file_read(root_fd, path, PROC_FILE_MAX_BYTES, text, &ignored) == 0;
}

void owner_look_up(int root_fd, struct process *process)
{
    struct buf text = { 0 };

    process->uid = -1;
    process->owner = (struct owner){ .job_id = OWNER_UNKNOWN };
    if (read_proc(root_fd, process->pid, "cgroup", &text))
        process->owner = owner_from_cgroups(buf_text(&text));
    if (read_proc(root_fd, process->pid, "status", &text)) {
        const char *uid = strstr(buf_text(&text), "\nUid:\t");

        if (uid && text_skip(&uid, "\nUid:\t"))
            number_scan(&uid, &process->uid);
        /* An exiting process has left its cgroup, but the driver lists it a little longer. */
        if (!owner_is_a_job(&process->owner) && strstr(buf_text(&text), "\nState:\tZ"))
            process->owner.job_id = OWNER_UNKNOWN;
    }
    buf_free(&text);
}

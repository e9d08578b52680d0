#include "slurm/cancel.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/child.h"
#include "base/text.h"
#include "base/user.h"

enum rights cancel_ask_rights(struct asker *asker, const char *slurm_user, struct error *err)
{
    char *user = user_name(getuid());
    char *filter = xasprintf("name=%s", user);
    const char *const argv[] = { "sacctmgr",          "-nP", "show", "user", filter,
                                 "format=adminlevel", NULL };
    struct buf level = { 0 };
    enum rights rights = RIGHTS_LACKING;

    /* SlurmUser is given as "NAME(UID)". */
    if (getuid() == 0 || (slurm_user && text_skip(&slurm_user, user) && *slurm_user == '('))
        rights = RIGHTS_HELD;
    else if (ask_text(asker, argv, &level, err) < 0)
        rights = RIGHTS_UNKNOWN;
    if (strstr(buf_text(&level), "Operator") || strstr(buf_text(&level), "Administrator"))
        rights = RIGHTS_HELD;
    buf_free(&level);
    free(filter);
    free(user);
    return rights;
}

int cancel_job(struct asker *asker, const struct job *job, struct error *err)
{
    char id[48];
    char user[48];
    const char *const argv[] = { "scancel", "--state=RUNNING", user, id, NULL };
    struct command command = { argv, asker->timeout_ms, .stop_flag = asker->stop_flag };
    const char *complaint;
    int result;

    if (job->uid < 0 || (job->array_id && job->array_task < 0))
        return error_set(err, "Slurm has not told its uid, or which task it is");
    /* The raw id of an array's last task is the whole array's. */
    if (job->array_id)
        snprintf(id, sizeof(id), "%" PRId64 "_%" PRId64, job->array_id, job->array_task);
    else
        snprintf(id, sizeof(id), "%" PRId64, job->het_id ? job->het_id : job->job_id);
    snprintf(user, sizeof(user), "--user=%" PRId64, job->uid);
    result = child_run(&command, err);
    complaint = strstr(buf_text(&command.messages), "error: Kill job error");
    if (result == 0 && complaint)
        result = error_set(err, "scancel: %.*s", (int)strcspn(complaint, "\n"), complaint);
    buf_free(&command.messages);
    return result;
}

bool cancel_was_refused(const struct error *err)
{
    return strstr(err->message, "permission denied");
}

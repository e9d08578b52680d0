#include "cli/run_slurm.h"

#include <inttypes.h>

#include "base/child.h"
#include "base/number.h"
#include "base/text.h"
#include "model/hostlist.h"
#include "slurm/ask.h"
#include "sources/sampler.h"

#define ASK_TIMEOUT_MS (5 * SECOND_MS)
#define REPLY_MAX_BYTES ((size_t)16 << 20)

void run_slurm_prepare(void)
{
    ask_clean_environment();
    setenv("SLURM_TIME_FORMAT", "%s", 1);
}

static int take_reply(void *text, const char *data, size_t length, struct error *err)
{
    buf_append(text, data, length);
    return ((struct buf *)text)->length > REPLY_MAX_BYTES
               ? error_set(err, "Slurm's reply is larger than 16 MiB")
               : 0;
}

int run_slurm_ask(const char *const *argv, int stop_flag, struct strings *lines, struct error *err)
{
    struct buf text = { 0 };
    struct command command = { argv, ASK_TIMEOUT_MS, stop_flag, take_reply, .context = &text };
    const int result = child_run(&command, err);

    if (result == 0)
        strings_split(lines, buf_text(&text), "\n");
    buf_free(&command.messages);
    buf_free(&text);
    return result;
}

static int64_t number_in(const char *text)
{
    int64_t value;

    return number_parse(text, 0, UINT32_MAX, &value) ? value : 0;
}

/* [DAYS-][HOURS:]MINUTES:SECONDS */
static int64_t limit_in(const char *at)
{
    int64_t days = 0, seconds = 0, part;

    if (text_equal(at, "UNLIMITED"))
        return JOB_UNLIMITED;
    for (int i = 0; i < 4 && number_scan(&at, &part) && part < INT32_MAX; i++) {
        if (text_skip(&at, "-"))
            days = part;
        else
            seconds = seconds * 60 + part;
        text_skip(&at, ":");
    }
    return days * (DAY_MS / SECOND_MS) + seconds;
}

int run_slurm_ask_end(int64_t job_id, int stop_flag, int64_t *end_s, int64_t *limit_s,
                      struct error *err)
{
    char *jobs = xasprintf("--jobs=%" PRId64, job_id);
    const char *const argv[] = { "squeue", "--noheader", jobs, "--format=%A %e %l", NULL };
    struct strings lines = { 0 };
    int result = -1;

    if (run_slurm_ask(argv, stop_flag, &lines, err) == 0)
        error_format(err, "squeue does not list job %" PRId64, job_id);
    /* An array's id stands for all of its tasks. */
    vec_each (line, &lines) {
        struct strings words = { 0 };

        strings_split(&words, *line, " ");
        if (words.count == 3 && number_in(words.items[0]) == job_id) {
            *limit_s = limit_in(words.items[2]);
            *end_s = *limit_s == JOB_UNLIMITED ? 0 : number_in(words.items[1]);
            result = 0;
        }
        strings_free(&words);
    }
    strings_free(&lines);
    free(jobs);
    return result;
}

enum {
    ID,
    HOST,
    SESSION,
    SUBMITTED,
    IS_BATCH,
    STATE,
    NODES,
    FIELD_COUNT
};

static bool is_made_by(const struct strings *fields, pid_t session, int64_t start_s)
{
    char host[NAME_SIZE];

    sampler_name_host(host);
    /* The controller's clock may be a little behind. */
    return fields->count >= NODES && number_in(fields->items[SESSION]) == session &&
           number_in(fields->items[SUBMITTED]) >= start_s - 1 &&
           text_equal(fields->items[IS_BATCH], "0") &&
           (text_equal(fields->items[HOST], "localhost") ||
            (strcspn(fields->items[HOST], ".") == strlen(host) &&
             !strncmp(fields->items[HOST], host, strlen(host))));
}

static int take_job(const struct strings *fields, struct job *job, struct error *err)
{
    struct strings nodes = { 0 };

    job->job_id = number_in(fields->items[ID]);
    if (!job->job_id)
        return error_set(err, "squeue gives its id as '%s'", fields->items[ID]);
    if (fields->count < FIELD_COUNT || !text_equal(fields->items[STATE], "RUNNING"))
        return 0;
    if (hostlist_expand(fields->items[NODES], &nodes, err) < 0)
        return -1;
    xreplace(&job->nodes, fields->items[NODES]);
    job->node_count = (int64_t)nodes.count;
    strings_free(&nodes);
    return 1;
}

int run_slurm_find_job(pid_t session, int stop_flag, struct job *job, struct error *err)
{
    char *which = job->job_id ? xasprintf("--jobs=%" PRId64, job->job_id) : xstrdup("--me");
    const char *const format = "--Format=JobID:|,AllocNodes:|,AllocSID:|,SubmitTime:|,BatchFlag:|,"
                               "State:|,NodeList:|";
    const char *const argv[] = { "squeue", "--noheader", which, format, NULL };
    struct strings lines = { 0 };
    struct strings found = { 0 };
    int result = 0;

    /* A controller that is busy now may answer next time. */
    run_slurm_ask(argv, stop_flag, &lines, err);
    vec_each (line, &lines) {
        struct strings fields = { 0 };

        strings_split(&fields, *line, "| ");
        if (!is_made_by(&fields, session, job->start_s)) {
            strings_free(&fields);
            continue;
        }
        if (found.count)
            result = error_set(err, "this shell has started several at once");
        strings_free(&found);
        found = fields;
    }
    if (result == 0 && found.count)
        result = take_job(&found, job, err);
    strings_free(&found);
    strings_free(&lines);
    free(which);
    return result;
}

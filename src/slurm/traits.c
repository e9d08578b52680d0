#include "slurm/traits.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "base/user.h"
#include "model/hostlist.h"
#include "model/quota.h"
#include "slurm/reply.h"

#define MOST_MIB 0x1p40

/* What Slurm puts for %a outside an array, and the widest that it pads a number. */
#define NO_TASK INT64_C(4294967294)
#define MOST_DIGITS 10

#define SHELLS "bash,sh,zsh,csh,tcsh,ksh,fish,dash,tmux,screen,ipython"
#define SESSION_NAMES "interactive,_interactive,sinteractive,no-shell,notebook"

static double accounted_mib(const json_t *resources)
{
    const json_t *resource;
    size_t i;

    json_array_foreach (resources, i, resource) {
        if (text_equal(json_text_at(resource, "type"), "mem"))
            return (double)reply_count(resource, "count");
    }
    return 0;
}

int64_t traits_memory_bytes(const json_t *item, const struct job *job)
{
    const double mib[] = {
        quota_amount(json_text_at(item, "tres_alloc_str"), "mem"),
        accounted_mib(json_at(item, "tres.allocated")),
        quota_amount(json_text_at(item, "tres_req_str"), "mem"),
        accounted_mib(json_at(item, "tres.requested")),
        (double)reply_count(item, "memory_per_node") * (double)job->node_count,
        (double)reply_count(item, "memory_per_cpu") * (double)job->cpu_count,
    };

    for (size_t i = 0; i < COUNT_OF(mib); i++) {
        if (mib[i] > 0 && mib[i] < MOST_MIB)
            return llround(ldexp(mib[i], 20));
    }
    return 0;
}

/* The queue and accounting have different keys for the same thing. */
static const char *either(const json_t *item, const char *key, const char *other)
{
    return *json_text_at(item, key) ? json_text_at(item, key) : json_text_at(item, other);
}

static const char *work_folder(const json_t *item)
{
    return either(item, "current_working_directory", "working_directory");
}

static bool mentions(const char *text, const char *const *marks)
{
    for (; *marks; marks++) {
        if (strcasestr(text, *marks))
            return true;
    }
    return false;
}

/* Folders prove nothing: /home/jupyter/train.sh is no notebook. Open OnDemand's are the exception,
 * though not those of its job composer. */
static bool is_a_server(const json_t *item, const struct job *job, const char *program)
{
    static const char *const names[] = { "jupyter", "code-server", "code_server",    "codeserver",
                                         "vscode",  "rstudio",     "sys/dashboard/", NULL };
    static const char *const lines[] = {
        "jupyter lab", "jupyter-lab", "jupyter notebook", "jupyter-notebook", "code-server ",
        "code tunnel", NULL
    };
    static const char *const unattended[] = { "nbconvert", "papermill", "jupyter execute", NULL };
    const char *line = json_text_at(item, "submit_line");

    if (mentions(job->name, unattended) || mentions(program, unattended) ||
        mentions(line, unattended))
        return false;
    return mentions(job->name, names) || mentions(program, names) || mentions(line, lines) ||
           text_equal(program, "rserver") || strstr(work_folder(item), "/batch_connect/");
}

static char *program_of(const char *line)
{
    char *word = xstrndup(line, strcspn(line, " "));

    xreplace(&word, basename(word));
    return word;
}

/* Slurm has no flag for --pty. The submit line shows it, in the queue from 25.11 and in accounting
 * from 23.02. Without that, a job that runs a shell is taken for a session. */
static bool is_a_session(const json_t *item, const struct job *job, const char *program)
{
    const json_t *is_batch = json_at(item, "batch_flag");
    const char *line = json_text_at(item, "submit_line");
    const char *last_word = strrchr(line, ' ');
    char *submitter = program_of(line);
    const bool by_srun = text_equal(submitter, "srun");
    const bool by_salloc = text_equal(submitter, "salloc");
    const bool by_sbatch = text_equal(submitter, "sbatch") || json_is_true(is_batch);

    free(submitter);
    if (by_salloc || text_list_has(SESSION_NAMES, job->name))
        return true;
    if (by_sbatch)
        return false;
    if (by_srun)
        return strstr(line, " --pty") ||
               (last_word && text_list_has(SHELLS, basename(last_word + 1)));
    /* salloc tells the controller of no command. */
    if (json_is_false(is_batch))
        return !*program || text_list_has(SHELLS, program);
    return text_list_has(SHELLS, job->name);
}

bool traits_is_interactive(const json_t *item, const struct job *job)
{
    char *program = program_of(json_text_at(item, "command"));
    const bool result = is_a_server(item, job, program) || is_a_session(item, job, program);

    free(program);
    return result;
}

static bool put_batch_host(struct buf *out, const json_t *item, const struct job *job)
{
    const char *host = json_text_at(item, "batch_host");
    struct strings nodes = { 0 };
    struct error ignored;
    bool is_known;

    if (!*host && hostlist_expand(job->nodes, &nodes, &ignored) == 0 && nodes.count)
        host = nodes.items[0];
    is_known = *host && *job->nodes;
    buf_puts(out, host);
    strings_free(&nodes);
    return is_known;
}

/* As the batch step has them. -1 for a letter that stands for no number. */
static int64_t number_for(char letter, const struct job *job)
{
    const int64_t task = job->array_id ? job->array_task : NO_TASK;

    switch (letter) {
    case 'A':
        return job->array_id ? job->array_id : job->job_id;
    case 'a':
        return task;
    case 'b':
        return task % 10;
    case 'J':
    case 'j':
        return job->job_id;
    case 'n':
    case 't':
        return 0;
    default:
        return -1;
    }
}

/* False if what the letter stands for is not known. */
static bool put_field(struct buf *out, char letter, int width, const json_t *item,
                      const struct job *job)
{
    if (number_for(letter, job) >= 0) {
        buf_printf(out, "%0*" PRId64, width, number_for(letter, job));
    } else if (letter == 'N') {
        return put_batch_host(out, item, job);
    } else if (letter == 'u' && !*job->user && job->uid >= 0) {
        char *name = user_name(job->uid);

        buf_puts(out, name);
        free(name);
    } else if (letter == 'u') {
        buf_puts(out, job->user);
    } else if (letter == 'x') {
        buf_puts(out, job->name);
    } else if (letter == 's' || letter == '%') {
        buf_puts(out, letter == 's' ? "batch" : "%");
    } else {
        return false;
    }
    return true;
}

/* A backslash anywhere turns the patterns off, and is itself dropped. */
static bool put_expanded(struct buf *out, const char *at, const json_t *item, const struct job *job)
{
    const bool is_literal = strchr(at, '\\');

    for (; *at && out->length < PATH_MAX; at++) {
        int64_t width = 0;

        if (*at != '%' || is_literal || !at[1]) {
            at += *at == '\\' && at[1];
            buf_putc(out, *at);
            continue;
        }
        at++;
        number_scan(&at, &width);
        if (!put_field(out, *at, (int)min64(width, MOST_DIGITS), item, job))
            return false;
    }
    return out->length < PATH_MAX;
}

/* Slurm's own expansion, from 24.05, serves where it is absolute and the pattern is beyond us. */
static char *path_of(const char *pattern, const char *expanded, const json_t *item,
                     const struct job *job)
{
    const char *folder = work_folder(item);
    struct buf path = { 0 };

    if (*pattern != '/' && *folder)
        buf_printf(&path, "%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    if (*pattern && put_expanded(&path, pattern, item, job) && *buf_text(&path) == '/')
        return buf_take(&path);
    buf_free(&path);
    return xstrdup(*expanded == '/' && !strchr(expanded, '%') && job->start_s ? expanded : "");
}

void traits_read_paths(const json_t *item, struct job *job)
{
    const json_t *is_batch = json_at(item, "batch_flag");
    const char *output = either(item, "standard_output", "stdout");
    const char *errors = either(item, "standard_error", "stderr");

    /* The record of an array's waiting tasks stands for many files. */
    if (json_is_false(is_batch) || (job->array_id && job->array_task < 0))
        return;
    if (!*output && json_is_true(is_batch))
        output = job->array_id ? "slurm-%A_%a.out" : "slurm-%j.out";
    job->output = path_of(output, json_text_at(item, "stdout_expanded"), item, job);
    job->errors = *errors ? path_of(errors, json_text_at(item, "stderr_expanded"), item, job)
                          : xstrdup(job->output);
}

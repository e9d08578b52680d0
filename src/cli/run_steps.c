/* A step sees only the GPUs that it asks for, and one that leaves this to Slurm may get fewer than
 * the job has. So each asks for exactly what the job has on its nodes. In 22.05, --gres is refused
 * above the job's mean for a node, and --gpus is spread wrongly over several: unlike nodes get a
 * step each. */
#include "cli/run_steps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/child.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/run_slurm.h"
#include "model/hostlist.h"
#include "slurm/gres.h"

#define EXIT_WAIT_MS (4 * SECOND_MS)
#define MOST_LONE_STEPS 32

struct run_step {
    pid_t pid; /* srun's */
    int input_fd, messages_fd;
};

struct portion {
    char *node;
    int64_t gpu_count; /* 0 leaves it to Slurm */
};

struct portions {
    VEC_MEMBERS(struct portion);
};

void run_steps_clean_environment(void)
{
    static const char *const names[] = {
        "SLURM_GPUS",          "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_SOCKET",
        "SLURM_GPUS_PER_TASK", "SLURM_GPU_BIND",      "SLURM_GRES",
        "SLURM_TRES_BIND",     "SLURM_TRES_PER_TASK", "SLURM_NTASKS_PER_GPU",
        "SLURM_CPUS_PER_GPU",  "SLURM_MEM_PER_GPU",   "SLURM_DISTRIBUTION",
        "SLURM_HOSTFILE",
    };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        unsetenv(names[i]);
}

static void add_shares(struct portions *shares, const char *list, int64_t gpu_count)
{
    struct strings nodes = { 0 };
    struct error ignored;

    hostlist_expand(list, &nodes, &ignored);
    vec_each (node, &nodes)
        *vec_push(shares) = (struct portion){ *node, gpu_count };
    vec_free(&nodes);
}

/* From lines such as "Nodes=n[1-2] CPU_IDs=0-7 Mem=2048 GRES=gpu:h100:2(IDX:0-1)". An array's id
 * stands for all of its tasks. */
static int ask_shares(const struct run_steps_plan *plan, struct portions *shares, struct error *err)
{
    char *id = xasprintf("%" PRId64, plan->job->job_id);
    const char *const argv[] = { "scontrol", "--details", "show", "job", id, NULL };
    struct strings lines = { 0 };
    int64_t job_id = 0;
    const int result = run_slurm_ask(argv, plan->stop_flag, &lines, err);

    vec_each (line, &lines) {
        const char *at = *line + strspn(*line, " ");
        const char *gres = strstr(at, " GRES=");

        if (text_skip(&at, "JobId=")) {
            number_scan(&at, &job_id);
        } else if (job_id == plan->job->job_id && gres && text_skip(&at, "Nodes=")) {
            struct gres_list list = gres_parse(gres + strlen(" GRES="));
            char *nodes = xstrndup(at, strcspn(at, " "));

            add_shares(shares, nodes, gres_count(&list, "gpu"));
            free(nodes);
            gres_free(&list);
        }
    }
    strings_free(&lines);
    free(id);
    if (result == 0 && !shares->count)
        return error_set(err, "scontrol does not list the job's nodes");
    return result;
}

/* With --mem=0 it takes no memory away from the job's own steps. */
static void make_line(struct strings *argv, const struct run_steps_plan *plan,
                      const struct portion *first, size_t count)
{
    struct buf nodes = { 0 };

    for (size_t i = 0; i < count; i++)
        buf_join(&nodes, ",", first[i].node);
    strings_split(argv,
                  "srun --overlap --mem=0 --ntasks-per-node=1 --mpi=none --cpu-bind=none --quiet "
                  "--kill-on-bad-exit=0 --wait=0 --export=ALL --input=all",
                  " ");
    *vec_push(argv) = xasprintf("--jobid=%" PRId64, plan->job->job_id);
    *vec_push(argv) = xasprintf("--nodelist=%s", nodes.data);
    *vec_push(argv) = xasprintf("--nodes=%zu", count);
    *vec_push(argv) = xasprintf("--ntasks=%zu", count);
    if (first->gpu_count)
        *vec_push(argv) =
            xasprintf("%s%" PRId64, count > 1 ? "--gres=gpu:" : "--gpus=", first->gpu_count);
    buf_free(&nodes);
}

static int start_step(struct run_steps *steps, const struct run_steps_plan *plan,
                      const struct portion *first, size_t count, struct error *err)
{
    const int messages_fd = memfd_create("srun", MFD_CLOEXEC);
    char *self = realpath("/proc/self/exe", NULL);
    struct strings argv = { 0 };
    int input[2] = { -1, -1 };
    pid_t pid = -1;

    if (self && messages_fd >= 0 && pipe2(input, O_CLOEXEC) == 0) {
        make_line(&argv, plan, first, count);
        strings_add(&argv, self);
        strings_add(&argv, "run");
        *vec_push(&argv) = xasprintf("--follow=%s", plan->id);
        *vec_push(&argv) = xasprintf("--output=%s", plan->base);
        if (plan->config)
            *vec_push(&argv) = xasprintf("--config=%s", plan->config);
        *vec_push(&argv) = NULL;
        pid = child_start_with_input("srun", (const char *const *)argv.items, input[0], messages_fd,
                                     messages_fd, err);
        close(input[0]);
    } else {
        error_format(err, "cannot run srun: %s", strerror(errno));
    }
    if (pid > 0)
        *vec_push(steps) = (struct run_step){ pid, input[1], messages_fd };
    if (pid < 0 && input[1] >= 0)
        close(input[1]);
    if (pid < 0 && messages_fd >= 0)
        close(messages_fd);
    strings_free(&argv);
    free(self);
    return pid < 0 ? -1 : 0;
}

static int compare_shares(const void *a, const void *b)
{
    return compare64(((const struct portion *)a)->gpu_count,
                     ((const struct portion *)b)->gpu_count);
}

int run_steps_start(struct run_steps *steps, const struct run_steps_plan *plan, struct error *err)
{
    struct portions all = { 0 };
    struct portions others = { 0 };
    int result = ask_shares(plan, &all, err);
    bool go_alone;

    vec_sort(&all, compare_shares);
    go_alone = all.count && all.count <= MOST_LONE_STEPS &&
               all.items[0].gpu_count != vec_last(&all)->gpu_count;
    vec_each (share, &all) {
        if (!text_equal(share->node, plan->covered))
            *vec_push(&others) = *share;
    }
    for (size_t at = 0, count = 1; result == 0 && at < others.count; at += count) {
        for (count = 1; !go_alone && at + count < others.count &&
                        others.items[at + count].gpu_count == others.items[at].gpu_count;)
            count++;
        result = start_step(steps, plan, &others.items[at], count, err);
    }
    vec_each (share, &all)
        free(share->node);
    vec_free(&all);
    vec_free(&others);
    return result;
}

void run_steps_end(struct run_steps *steps)
{
    vec_each (step, steps) {
        if (step->input_fd >= 0)
            close(step->input_fd);
        step->input_fd = -1;
    }
}

static void take_complaint(const struct run_step *step, struct error *err)
{
    struct strings lines = { 0 };
    char text[8192] = "";

    if (pread(step->messages_fd, text, sizeof(text) - 1, 0) > 0)
        strings_split(&lines, text, "\n");
    vec_each (line, &lines) {
        if (!strstr(*line, "recording to ") && !*err->message)
            error_format(err, "%s", *line);
    }
    strings_free(&lines);
}

void run_steps_close(struct run_steps *steps, struct error *err)
{
    const int64_t deadline_ms = clock_steady_ms() + EXIT_WAIT_MS;

    run_steps_end(steps);
    vec_each (step, steps) {
        bool is_gone;

        while (!(is_gone = child_reap(step->pid)) && clock_steady_ms() < deadline_ms)
            clock_sleep_ms(20);
        if (!is_gone)
            child_kill(step->pid);
        take_complaint(step, err);
        close(step->messages_fd);
    }
    vec_free(steps);
}

#include "sources/tasks.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#define MAX_FOLDERS 4096
#define MAX_TREE 65536
#define MAX_ANCESTORS 64

/* Small enough for every task's to be added up. */
#define MAX_FIELD (INT64_C(1) << 38)

struct task {
    int64_t pid, parent;
    int64_t start_ticks;
    int64_t own_ticks;
    int64_t children_ticks; /* of those that it has waited for */
    int64_t debt_ticks;     /* counted already, and yet to show in children_ticks */
    int64_t resident_pages;
};

static int compare_tasks(const void *a, const void *b)
{
    return compare64(((const struct task *)a)->pid, ((const struct task *)b)->pid);
}

static struct task *find(const struct tasks *tasks, int64_t pid)
{
    return tasks->count ? bsearch(&(struct task){ .pid = pid }, tasks->items, tasks->count,
                                  sizeof(struct task), compare_tasks)
                        : NULL;
}

/* The fields of /proc/PID/stat are numbered from 1. The second is a name, which may hold anything.
 */
static bool read_task(struct gauge *gauge, struct task *task)
{
    const char *at = gauge_read(gauge, NULL, "proc/%" PRId64 "/stat", task->pid);
    char word[24];

    at = at ? strrchr(at, ')') : NULL;
    if (!at || !text_skip(&at, ")"))
        return false;
    for (int field = 3; text_word(&at, word, sizeof(word)); field++) {
        int64_t value = 0;

        number_parse(word, 0, MAX_FIELD, &value);
        if (field == 4)
            task->parent = value;
        else if (field == 14 || field == 15)
            task->own_ticks += value;
        else if (field == 16 || field == 17)
            task->children_ticks += value;
        else if (field == 22)
            task->start_ticks = value;
        if (field == 24) {
            task->resident_pages = value;
            return true;
        }
    }
    return false;
}

static void list_pids(struct gauge *gauge, const char *top, struct tasks *pids)
{
    struct strings folders = { 0 };

    strings_add(&folders, top);
    for (size_t i = 0; i < folders.count && i < MAX_FOLDERS; i++) {
        const char *at = gauge_read(gauge, NULL, "%s/cgroup.procs", folders.items[i]);
        int64_t pid;

        pids->is_partial |= !at && (i == 0 || errno != ENOENT);
        for (; at && number_scan(&at, &pid); at = text_next_line(at))
            vec_push(pids)->pid = pid;
        file_list_folders(gauge->config->root_fd, folders.items[i], &folders);
    }
    strings_free(&folders);
}

/* Each thread has children of its own. A kernel may be built without these lists. */
static void list_descendants(struct gauge *gauge, struct tasks *pids)
{
    for (size_t i = 0; i < pids->count && i < MAX_TREE; i++) {
        char *folder = xasprintf("proc/%" PRId64 "/task", pids->items[i].pid);
        struct strings threads = { 0 };
        int64_t pid;

        file_list_folders(gauge->config->root_fd, folder, &threads);
        vec_each (thread, &threads) {
            const char *at = gauge_read(gauge, NULL, "%s/children", *thread);

            pids->is_partial |= !at && gauge_exists(gauge, "%s", *thread);
            for (; at && number_scan(&at, &pid); text_skip(&at, " "))
                vec_push(pids)->pid = pid;
        }
        strings_free(&threads);
        free(folder);
    }
}

static void read_listed(struct tasks *tasks, struct gauge *gauge, struct tasks *pids)
{
    vec_sort(pids, compare_tasks);
    tasks->is_partial = pids->is_partial;
    vec_each (task, pids) {
        if (tasks->count && vec_last(tasks)->pid == task->pid)
            continue;
        if (read_task(gauge, task))
            *vec_push(tasks) = *task;
        /* One that has just ended is no loss. One that /proc hides, or that is in another
         * namespace and so has the pid 0, is. */
        else if (!task->pid || kill((pid_t)task->pid, 0) == 0 || errno == EPERM)
            tasks->is_partial = true;
    }
}

void tasks_read(struct tasks *tasks, struct gauge *gauge, const char *folder)
{
    struct tasks pids = { 0 };

    list_pids(gauge, folder, &pids);
    read_listed(tasks, gauge, &pids);
    tasks_free(&pids);
}

void tasks_read_tree(struct tasks *tasks, struct gauge *gauge, int64_t pid)
{
    struct tasks pids = { 0 };

    vec_push(&pids)->pid = pid;
    list_descendants(gauge, &pids);
    read_listed(tasks, gauge, &pids);
    tasks_free(&pids);
}

bool tasks_has(const struct tasks *tasks, int64_t pid)
{
    return find(tasks, pid);
}

void tasks_free(struct tasks *tasks)
{
    vec_free(tasks);
}

double tasks_memory_bytes(const struct tasks *tasks)
{
    double pages = 0;

    vec_each (task, tasks)
        pages += (double)task->resident_pages;
    return tasks->is_partial ? NAN : pages * (double)sysconf(_SC_PAGESIZE);
}

/* The task itself in the new reading, or if it has ended, its nearest ancestor that has not. NULL
 * if there is none. */
static struct task *find_heir(const struct task *task, const struct tasks *before,
                              const struct tasks *now)
{
    for (int step = 0; task && step < MAX_ANCESTORS; step++, task = find(before, task->parent)) {
        struct task *same = find(now, task->pid);

        if (same && same->start_ticks == task->start_ticks)
            return same;
    }
    return NULL;
}

/* A process leaves the cgroup as it ends, but its time goes to its parent only when that waits for
 * it, which may be much later. */
double tasks_cpu_seconds(const struct tasks *before, struct tasks *now)
{
    double ticks = 0;

    if (before->is_partial || now->is_partial)
        return NAN;
    vec_each (task, before) {
        struct task *heir = find_heir(task, before, now);

        if (!heir)
            continue;
        heir->debt_ticks += task->debt_ticks + task->children_ticks;
        if (heir->pid == task->pid)
            ticks -= (double)task->own_ticks;
        else
            heir->debt_ticks += task->own_ticks;
    }
    vec_each (task, now) {
        const int64_t paid_ticks = min64(task->debt_ticks, task->children_ticks);

        ticks += (double)(task->own_ticks + task->children_ticks - paid_ticks);
        task->debt_ticks -= paid_ticks;
    }
    return ticks < 0 ? NAN : ticks / (double)sysconf(_SC_CLK_TCK);
}

#include "ship/task.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/thread.h"

#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS (15 * SECOND_MS)

void fault_note(struct fault *fault, const char *subject, const struct error *cause)
{
    if (!cause || !fault->since_ms)
        fault->since_ms = cause ? clock_now_ms() : 0;
    log_trouble(&fault->trouble, subject, cause ? cause->message : NULL);
}

static void *run_and_tell(void *context)
{
    struct task *task = context;

    task->result = task->run(task->context, &task->err);
    task->is_done = true;
    flag_raise(task->flag);
    return NULL;
}

void task_start(struct task *task, int (*run)(void *context, struct error *err), void *context)
{
    task->run = run;
    task->context = context;
    task->is_running = true;
    task->is_done = false;
    task->thread = thread_start(run_and_tell, task);
}

bool task_collect(struct task *task)
{
    if (!task->is_running || !task->is_done)
        return false;
    task_join(task);
    if (task->result == 0)
        task->pause_ms = 0;
    return true;
}

void task_join(struct task *task)
{
    if (task->is_running)
        pthread_join(task->thread, NULL);
    task->is_running = false;
}

int64_t task_retry_ms(struct task *task)
{
    task->pause_ms = min64(max64(2 * task->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    return clock_steady_ms() + task->pause_ms;
}

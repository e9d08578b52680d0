/* The node's CPUs, from /proc/stat. */
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "sources/source.h"

#define STAT_MAX_BYTES ((size_t)4 << 20)

/* Guest time follows these, and is already within user and nice. */
enum {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    STEAL,
    COLUMNS
};

struct ticks {
    int64_t read_ms; /* 0 if there is no reading */
    int64_t busy, waiting;
    int64_t cpu_count;
};

struct cpu {
    int root_fd;
    struct buf text;
    struct ticks last;
};

static int read_ticks(struct cpu *cpu, struct ticks *ticks, struct error *err)
{
    const char *at;

    *ticks = (struct ticks){ 0 };
    if (file_read(cpu->root_fd, "proc/stat", STAT_MAX_BYTES, &cpu->text, err) < 0)
        return -1;
    at = buf_text(&cpu->text);
    if (!text_skip(&at, "cpu "))
        return error_set(err, "proc/stat does not start with the CPUs' totals");
    for (int column = 0; column < COLUMNS; column++) {
        int64_t value;

        at += strspn(at, " ");
        if (!number_scan(&at, &value))
            return error_set(err, "proc/stat has too few CPU totals");
        *(column == IDLE || column == IOWAIT ? &ticks->waiting : &ticks->busy) += value;
    }
    for (at = strchr(at, '\n'); at && text_skip(&at, "\ncpu"); at = strchr(at, '\n'))
        ticks->cpu_count++;
    ticks->read_ms = clock_steady_ms();
    return 0;
}

static void *cpu_open(const struct source_config *config)
{
    struct cpu *cpu = xcalloc(1, sizeof(*cpu));
    struct error ignored;

    cpu->root_fd = config->root_fd;
    read_ticks(cpu, &cpu->last, &ignored);
    return cpu;
}

static enum health_status cpu_sample(void *state, struct frame *frame, struct error *err)
{
    struct cpu *cpu = state;
    const struct ticks before = cpu->last;
    double busy;
    double waiting;

    if (read_ticks(cpu, &cpu->last, err) < 0)
        return HEALTH_FAILED;
    busy = (double)(cpu->last.busy - before.busy);
    waiting = (double)(cpu->last.waiting - before.waiting);
    /* After a stall the difference is about some other time than this frame's. */
    if (before.read_ms && cpu->last.read_ms - before.read_ms <= 2 * frame->length_ms + SECOND_MS &&
        busy >= 0 && waiting >= 0 && busy + waiting > 0)
        frame_add_value(frame, SUBJECT_NODE, METRIC_CPU_UTIL, 100 * busy / (busy + waiting));
    frame_add_value(frame, SUBJECT_NODE, METRIC_CPU_COUNT, (double)cpu->last.cpu_count);
    return HEALTH_OK;
}

static void cpu_close(void *state)
{
    struct cpu *cpu = state;

    buf_free(&cpu->text);
    free(cpu);
}

const struct source_ops cpu_source = {
    .name = "cpu",
    .open = cpu_open,
    .sample = cpu_sample,
    .close = cpu_close,
};

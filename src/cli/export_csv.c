/* The CSV of `sweat export`. Any first part of it would pass for the whole, so a file gets its name
 * last, and a stream that breaks off ends in a quotation that is never closed. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/export.h"

/* Released: add columns only at the end. */
#define HEADING "time,node,gpu,uuid,job,run,metric,value,unit,min,max,period,covered\n"
#define BROKEN_OFF "\n\"sweat export failed here, and this is not all of it\n"
#define FLUSH_BYTES 65536

struct export_csv {
    const char *name; /* for messages */
    char *path;       /* where the draft goes; NULL for a stream */
    int fd;
    struct buf labels, waiting;
    int64_t rows;
    bool is_begun, is_finished;
};

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ, SIGPIPE };

/* For the signal handler: the file to remove, or else the one to mark. */
static char draft[PATH_MAX];
static volatile sig_atomic_t fd_to_mark = -1;

static void give_up(int number)
{
    if (*draft)
        unlink(draft);
    if (fd_to_mark >= 0)
        file_write_all(fd_to_mark, BROKEN_OFF, sizeof(BROKEN_OFF) - 1);
    raise(number);
}

static void catch_signals(void)
{
    const struct sigaction action = { .sa_handler = give_up, .sa_flags = SA_RESETHAND };
    struct sigaction before;

    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        /* One that is ignored, as under nohup, stays so. */
        if (sigaction(fatal_signals[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &action, NULL);
    }
}

static int cannot_write(const struct export_csv *csv, struct error *err)
{
    return error_set(err, "cannot write %s: %s", csv->name, strerror(errno));
}

/* old is the file that it will replace, or NULL. A link to that stays a link. */
static int open_draft(struct export_csv *csv, const struct stat *old)
{
    const mode_t mask = umask(0);

    umask(mask);
    csv->path = old ? realpath(csv->name, NULL) : xstrdup(csv->name);
    if (!csv->path || (old && access(csv->path, W_OK) < 0))
        return -1;
    snprintf(draft, sizeof(draft), "%s.partial-XXXXXX", csv->path);
    csv->fd = mkostemp(draft, O_CLOEXEC);
    if (csv->fd < 0) {
        *draft = '\0';
        return -1;
    }
    /* Some file systems have no modes. */
    fchmod(csv->fd, old ? old->st_mode & 0777 : 0666 & ~mask);
    return 0;
}

static int open_output(struct export_csv *csv, const char *path)
{
    struct stat old, out;

    if (path && stat(path, &old) < 0)
        return errno == ENOENT ? open_draft(csv, NULL) : -1;
    if (!path ||
        (fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == old.st_dev && out.st_ino == old.st_ino))
        return csv->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (S_ISREG(old.st_mode))
        return open_draft(csv, &old);
    return csv->fd = open(path, O_WRONLY | O_CLOEXEC);
}

struct export_csv *export_csv_open(const char *path, struct error *err)
{
    struct export_csv *csv = xcalloc(1, sizeof(*csv));

    if (path && text_equal(path, "-"))
        path = NULL;
    csv->name = path ? path : "the output";
    csv->fd = -1;
    buf_puts(&csv->waiting, HEADING);
    catch_signals();
    if (open_output(csv, path) < 0) {
        cannot_write(csv, err);
        export_csv_close(csv);
        return NULL;
    }
    return csv;
}

void export_csv_label(struct export_csv *csv, const struct export_labels *labels)
{
    const char *const cells[] = { labels->node, labels->gpu, labels->uuid, labels->job,
                                  labels->run };

    buf_truncate(&csv->labels, 0);
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        buf_putc(&csv->labels, ',');
        text_csv_cell(&csv->labels, cells[i]);
    }
}

static int flush(struct export_csv *csv, struct error *err)
{
    struct stat status;

    /* A full pipe would hold up the handler, so it marks only a file. */
    if (!csv->is_begun && !csv->path && fstat(csv->fd, &status) == 0 && S_ISREG(status.st_mode))
        fd_to_mark = csv->fd;
    csv->is_begun = true;
    if (file_write_all(csv->fd, csv->waiting.data, csv->waiting.length) < 0)
        return cannot_write(csv, err);
    buf_truncate(&csv->waiting, 0);
    return 0;
}

/* To three decimals, as in JSON. Most are whole, and those are much quicker to write. */
static void put_number(struct buf *out, double value)
{
    if (fabs(value) < 1e12)
        value = round(value * 1000) / 1000;
    if (fabs(value) < 1e18 && value == floor(value))
        buf_printf(out, "%" PRId64, (int64_t)value);
    else if (isfinite(value))
        buf_printf(out, "%.15g", value);
}

int export_csv_add(struct export_csv *csv, const struct export_row *row, struct error *err)
{
    const struct metric_info *info = metric_info(row->metric);
    const double last[] = { row->min, row->max, (double)row->period_ms / SECOND_MS,
                            row->covered_s };
    struct buf *out = &csv->waiting;

    put_number(out, (double)row->time_ms / SECOND_MS);
    buf_printf(out, "%s,%s,", buf_text(&csv->labels), info->name);
    put_number(out, row->value);
    buf_putc(out, ',');
    buf_puts(out, info->unit);
    for (size_t i = 0; i < COUNT_OF(last); i++) {
        buf_putc(out, ',');
        put_number(out, last[i]);
    }
    buf_putc(out, '\n');
    csv->rows++;
    return out->length < FLUSH_BYTES ? 0 : flush(csv, err);
}

int64_t export_csv_rows(const struct export_csv *csv)
{
    return csv->rows;
}

int export_csv_finish(struct export_csv *csv, struct error *err)
{
    if (flush(csv, err) < 0)
        return -1;
    fd_to_mark = -1;
    /* NFS may tell of a full disk or quota only now. */
    if ((fsync(csv->fd) < 0 && errno != EINVAL && errno != EROFS) ||
        (csv->path && rename(draft, csv->path) < 0))
        return cannot_write(csv, err);
    *draft = '\0';
    csv->is_finished = true;
    return 0;
}

void export_csv_close(struct export_csv *csv)
{
    if (!csv)
        return;
    fd_to_mark = -1;
    if (*draft)
        unlink(draft);
    else if (csv->is_begun && !csv->is_finished)
        file_write_all(csv->fd, BROKEN_OFF, sizeof(BROKEN_OFF) - 1);
    *draft = '\0';
    if (csv->fd >= 0)
        close(csv->fd);
    buf_free(&csv->labels);
    buf_free(&csv->waiting);
    free(csv->path);
    free(csv);
}

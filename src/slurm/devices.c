#include "slurm/devices.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "model/hostlist.h"

#define NVIDIA_MAJOR 195
#define MIG_MINORS "proc/driver/nvidia-caps/mig-minors"

/* The number that ends a file's name after the prefix, or -1. */
static int64_t number_of(const char *path, const char *prefix, int64_t highest)
{
    const char *name = strrchr(path, '/');
    int64_t number;

    return name && text_skip(&name, prefix) && number_parse(name, 0, highest, &number) ? number
                                                                                       : -1;
}

/* -1 if it is no NVIDIA card. */
static int64_t minor_of(const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0 && S_ISCHR(status.st_mode) &&
        major(status.st_rdev) == NVIDIA_MAJOR && number_of(path, "/nvidia-cap", INT32_MAX) < 0)
        return minor(status.st_rdev);
    return number_of(path, "/nvidia", 254);
}

/* A card has one file. A slice has its card's, and one each for its GPU instance and its compute
 * instance, of which the second has the higher number. */
static int add_device(struct slurm_devices *devices, char *const *paths, size_t count,
                      struct error *err)
{
    struct slurm_device device = { -1, -1 };

    if (devices->count == NODE_MAX_GPUS)
        return error_set(err, "more than %d GPUs are listed", NODE_MAX_GPUS);
    for (size_t i = 0; i < count; i++) {
        device.minor = device.minor < 0 ? minor_of(paths[i]) : device.minor;
        device.cap = max64(device.cap, number_of(paths[i], "/nvidia-cap", INT32_MAX));
    }
    devices->of[devices->count++] = device;
    return 0;
}

/* count is what Slurm says the files stand for, or -1 for one GPU each. */
static int add_files(struct slurm_devices *devices, const char *files, int64_t count,
                     struct error *err)
{
    struct strings paths = { 0 };
    int result = hostlist_expand(files, &paths, err);

    if (result == 0 && count == 1 && paths.count > 1) {
        result = add_device(devices, paths.items, paths.count, err);
    } else if (result == 0 && count >= 0 && (size_t)count != paths.count) {
        result = error_set(err, "the count of GPUs does not match the files %s", files);
    } else {
        for (size_t i = 0; result == 0 && i < paths.count; i++)
            result = add_device(devices, &paths.items[i], 1, err);
    }
    strings_free(&paths);
    return result;
}

static int parse_line(const char *line, struct slurm_devices *devices, struct error *err)
{
    const char *entry = strstr(line, "Gres Name=gpu ");
    const char *count_text = entry ? strstr(entry, " Count=") : NULL;
    const char *file = entry ? strstr(entry, " File=") : NULL;
    int64_t count;
    char *files;
    int result;

    if (!count_text || !file || strstr(line, "error:"))
        return 0;
    count_text += strlen(" Count=");
    file += strlen(" File=");
    if (!number_scan(&count_text, &count))
        return error_set(err, "cannot read the count in '%s'", entry);
    files = xstrndup(file, strcspn(file, " \r"));
    result = !count || text_equal(files, "(null)") ? 0 : add_files(devices, files, count, err);
    free(files);
    return result;
}

/* A card listed twice means that this is not the one table it was taken for. */
static int check_distinct(const struct slurm_devices *devices, struct error *err)
{
    for (size_t i = 0; i < devices->count; i++) {
        for (size_t j = 0; j < i; j++) {
            const struct slurm_device *a = &devices->of[i];

            if (a->minor >= 0 && a->minor == devices->of[j].minor && a->cap == devices->of[j].cap)
                return error_set(err, "/dev/nvidia%d is listed twice", (int)a->minor);
        }
    }
    return 0;
}

int slurm_devices_parse(const char *text, struct slurm_devices *devices, struct error *err)
{
    struct strings lines = { 0 };
    int result = 0;

    devices->count = 0;
    strings_split(&lines, text, "\n");
    for (size_t i = 0; result == 0 && i < lines.count; i++)
        result = parse_line(lines.items[i], devices, err);
    strings_free(&lines);
    return result < 0 ? -1 : check_distinct(devices, err);
}

int slurm_devices_from_files(const char *files, struct slurm_devices *devices, struct error *err)
{
    struct buf tight = { 0 };
    int result;

    for (; *files; files++)
        buf_putc(&tight, *files == ' ' ? ',' : *files);
    devices->count = 0;
    result = add_files(devices, buf_text(&tight), -1, err);
    for (size_t i = 0; result == 0 && i < devices->count; i++) {
        if (devices->of[i].minor < 0)
            result = error_set(err, "entry %zu is not a file such as /dev/nvidia0", i + 1);
    }
    buf_free(&tight);
    return result < 0 ? -1 : check_distinct(devices, err);
}

/* The table has lines such as "gpu0/gi1/ci0/access 13". -1 if the slice is not in it. */
static int64_t cap_of(const struct gpu *slice, const char *table)
{
    char key[96];
    const char *at;
    int64_t cap;

    snprintf(key, sizeof(key), "gpu%" PRId64 "/gi%" PRId64 "/ci%" PRId64 "/access ", slice->minor,
             slice->instance, slice->compute_instance);
    at = strstr(table, key);
    return at && text_skip(&at, key) && number_scan(&at, &cap) ? cap : -1;
}

static int64_t index_of(const struct slurm_devices *devices, const struct gpu *gpu,
                        const char *table)
{
    const int64_t cap = gpu->slice ? cap_of(gpu, table) : -1;

    if (gpu->minor < 0 || (gpu->slice && cap < 0))
        return SLURM_INDEX_UNKNOWN;
    for (size_t i = 0; i < devices->count; i++) {
        if (devices->of[i].cap == cap && (gpu->slice || devices->of[i].minor == gpu->minor))
            return (int64_t)i;
    }
    return SLURM_INDEX_NONE;
}

void slurm_devices_apply(const struct slurm_devices *devices, const char *sysroot,
                         struct frame *frame)
{
    char *path = xasprintf("%s/" MIG_MINORS, sysroot);
    struct buf table = { 0 };
    struct error ignored;

    vec_each (gpu, &frame->gpus) {
        if (gpu->slice && !table.length)
            file_read(AT_FDCWD, path, (size_t)1 << 20, &table, &ignored);
        gpu->slurm_index = index_of(devices, gpu, buf_text(&table));
    }
    buf_free(&table);
    free(path);
}

int slurm_devices_ask(struct slurmd_call *call, const char *node, struct slurm_devices *devices,
                      struct error *err)
{
    static const char *const programs[] = { "slurmd", "/usr/sbin/slurmd",
                                            "/usr/local/sbin/slurmd" };
    int result = -1;

    if (call->stuck && !child_reap(call->stuck))
        return error_set(err, "an earlier slurmd -G is stuck in the kernel");
    call->not_installed = true;
    for (size_t i = 0; call->not_installed && i < COUNT_OF(programs); i++) {
        const char *const argv[] = { programs[i], "-G", "-N", node, NULL };
        struct command command = { .argv = argv,
                                   .timeout_ms = MINUTE_MS,
                                   .stop_flag = call->stop_flag };

        result = child_run(&command, err);
        if (result == 0 && slurm_devices_parse(buf_text(&command.messages), devices, err) < 0)
            result = error_wrap(err, "slurmd -G");
        call->not_installed = command.not_found;
        call->stuck = command.stuck;
        buf_free(&command.messages);
    }
    return call->not_installed ? error_set(err, "slurmd is not installed") : result;
}

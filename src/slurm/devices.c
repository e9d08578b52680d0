#include "slurm/devices.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "model/hostlist.h"

#define NVIDIA_MAJOR 195

/* -1 if it is no NVIDIA card. */
static int64_t minor_of(const char *path)
{
    const char *name = strrchr(path, '/');
    struct stat status;
    int64_t number;

    if (stat(path, &status) == 0 && S_ISCHR(status.st_mode) &&
        major(status.st_rdev) == NVIDIA_MAJOR)
        return minor(status.st_rdev);
    return name && text_skip(&name, "/nvidia") && number_parse(name, 0, 254, &number) ? number : -1;
}

static int add_device(struct slurm_devices *devices, int64_t minor_number, struct error *err)
{
    if (devices->count == NODE_MAX_GPUS)
        return error_set(err, "more than %d GPUs are listed", NODE_MAX_GPUS);
    devices->minors[devices->count++] = minor_number;
    return 0;
}

/* count is what Slurm says the files stand for, or -1 for one GPU each. */
static int add_files(struct slurm_devices *devices, const char *files, int64_t count,
                     struct error *err)
{
    struct strings paths = { 0 };
    int result = hostlist_expand(files, &paths, err);

    if (result == 0 && count == 1 && paths.count > 1) {
        result = add_device(devices, -1, err);
    } else if (result == 0 && count >= 0 && (size_t)count != paths.count) {
        result = error_set(err, "the count of GPUs does not match the files %s", files);
    } else {
        for (size_t i = 0; result == 0 && i < paths.count; i++)
            result = add_device(devices, minor_of(paths.items[i]), err);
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
            if (devices->minors[i] >= 0 && devices->minors[i] == devices->minors[j])
                return error_set(err, "/dev/nvidia%d is listed twice", (int)devices->minors[i]);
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
        if (devices->minors[i] < 0)
            result = error_set(err, "entry %zu is not a file such as /dev/nvidia0", i + 1);
    }
    buf_free(&tight);
    return result < 0 ? -1 : check_distinct(devices, err);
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

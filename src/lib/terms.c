/* Each control has a file of its own, which holds one number: two commands that write different
 * controls at once then need no lock, on NFS either. */
#include "lib/terms.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEXT_SIZE 64
#define AT(signal) ((signal)-SIGNAL_UPDATE_RATE)

/* The defaults are GEOPM's. */
static const struct {
    const char *file;
    double standard;
} controls[TERMS_COUNT] = {
    [AT(SIGNAL_UPDATE_RATE)] = { "dcgm_field_update_rate", 0.1 },
    [AT(SIGNAL_STORAGE_TIME)] = { "dcgm_max_storage_time", 1 },
    [AT(SIGNAL_MAX_SAMPLES)] = { "dcgm_max_samples", 100 },
};

/* False if the environment names no place for it. */
static bool find_file(enum signal_id signal, char path[PATH_MAX])
{
    const char *state = secure_getenv("XDG_STATE_HOME");
    const bool has_state = state && *state == '/';
    const char *top = has_state ? state : secure_getenv("HOME");

    return top && *top == '/' &&
           snprintf(path, PATH_MAX, "%s%s/sweat/%s", top, has_state ? "" : "/.local/state",
                    controls[AT(signal)].file) < PATH_MAX;
}

/* Returns 0 or an errno. */
static int read_text(const char *path, char text[TEXT_SIZE], size_t *length)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t got = fd < 0 ? -1 : read(fd, text, TEXT_SIZE - 1);
    const int cause = got < 0 ? errno : 0;

    if (fd >= 0)
        close(fd);
    *length = got < 0 ? 0 : (size_t)got;
    text[*length] = '\0';
    return cause;
}

static int load(enum signal_id signal, double *value, struct failure *failure)
{
    const char *name = signal_entries[signal].info.name;
    char path[PATH_MAX];
    char text[TEXT_SIZE];
    size_t length = 0;
    const int cause = find_file(signal, path) ? read_text(path, text, &length) : ENOENT;
    struct stat status;
    locale_t plain;
    char *end;

    *value = controls[AT(signal)].standard;
    /* Nothing can have been kept in a folder that this user may not enter. */
    if (cause == ENOENT || cause == ENOTDIR || (cause == EACCES && stat(path, &status) < 0))
        return 0;
    if (cause)
        return failure_set(failure, SWEAT_ERROR_FAILED, "cannot read %s: %s", path,
                           strerror(cause));
    /* The program around the library may write its numbers with commas. */
    plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return failure_set(failure, SWEAT_ERROR_MEMORY, "out of memory");
    *value = strtod_l(text, &end, plain);
    freelocale(plain);
    if (end == text || end + strspn(end, " \t\r\n") != text + length || length == TEXT_SIZE - 1 ||
        !signal_allows(signal, *value))
        return failure_set(failure, SWEAT_ERROR_FAILED,
                           "%s holds no valid %s; remove it, or write the control again", path,
                           name);
    return 0;
}

int terms_get(struct terms *terms, enum signal_id signal, double *value, struct failure *failure)
{
    if (!terms->known[AT(signal)] && load(signal, &terms->values[AT(signal)], failure) < 0)
        return failure->code;
    terms->known[AT(signal)] = true;
    *value = terms->values[AT(signal)];
    return 0;
}

int terms_get_all(struct terms *terms, struct dcgm_terms *all, struct failure *failure)
{
    double period_s = 0;
    double samples = 0;

    if (terms_get(terms, SIGNAL_UPDATE_RATE, &period_s, failure) < 0 ||
        terms_get(terms, SIGNAL_STORAGE_TIME, &all->keep_s, failure) < 0 ||
        terms_get(terms, SIGNAL_MAX_SAMPLES, &samples, failure) < 0)
        return failure->code;
    all->period_us = (int64_t)(period_s * 2e6 + 1) / 2;
    all->keep_samples = (int)samples;
    return 0;
}

int terms_set(struct terms *terms, enum signal_id signal, double value, struct failure *failure)
{
    const struct signal_entry *entry = &signal_entries[signal];

    if (!isnan(value) && !signal_allows(signal, value))
        return failure_set(failure, SWEAT_ERROR_INVALID, "%s takes %s from %.10g to %.10g, not %g",
                           entry->info.name,
                           entry->info.format == SWEAT_FORMAT_INTEGER ? "a whole number"
                                                                      : entry->info.unit,
                           entry->low, entry->high, value);
    /* Adding 0 makes 0 of -0. */
    terms->values[AT(signal)] = isnan(value) ? controls[AT(signal)].standard : value + 0.0;
    terms->known[AT(signal)] = true;
    return 0;
}

/* This and the next two return -1 and set errno on failure. */
static int make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        bool there;

        *slash = '\0';
        there = access(path, F_OK) == 0 || mkdir(path, 0700) == 0 || errno == EEXIST;
        *slash = '/';
        if (!there)
            return -1;
    }
    return 0;
}

static int write_number(int fd, double value)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t before;
    int written;

    if (!plain)
        return -1;
    before = uselocale(plain);
    written = dprintf(fd, "%.15g\n", value);
    uselocale(before);
    freelocale(plain);
    return written < 0 ? -1 : fsync(fd);
}

static int replace_file(char *path, double value)
{
    char draft[PATH_MAX + 8];
    int result;
    int fd;

    snprintf(draft, sizeof(draft), "%s.XXXXXX", path);
    fd = make_folders(path) < 0 ? -1 : mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return -1;
    result = write_number(fd, value);
    if (close(fd) < 0 || result < 0 || rename(draft, path) < 0) {
        const int cause = errno;

        unlink(draft);
        errno = cause;
        return -1;
    }
    return 0;
}

int terms_keep(struct terms *terms, enum signal_id signal, struct failure *failure)
{
    const char *name = signal_entries[signal].info.name;
    char path[PATH_MAX];
    double value = 0;
    int cause;

    if (terms_get(terms, signal, &value, failure) < 0)
        return failure->code;
    if (!find_file(signal, path))
        return failure_set(failure, SWEAT_ERROR_UNAVAILABLE,
                           "cannot keep %s: neither XDG_STATE_HOME nor HOME names a folder", name);
    if (value == controls[AT(signal)].standard ? unlink(path) == 0 || errno == ENOENT
                                               : replace_file(path, value) == 0)
        return 0;
    cause = errno;
    return failure_set(failure, cause == EACCES ? SWEAT_ERROR_PERMISSION : SWEAT_ERROR_FAILED,
                       "cannot keep %s in %s: %s", name, path, strerror(cause));
}

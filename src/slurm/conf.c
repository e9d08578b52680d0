#include "slurm/conf.h"

#include <fcntl.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "base/vec.h"

#define CONF_MAX_BYTES ((size_t)16 << 20)
#define MAX_FILES 64

/* "socket=PATH,cred_expire=10", or in the old form only the path. */
static void take_auth_info(const char *value, char **socket)
{
    struct strings options = { 0 };

    strings_split(&options, value, ",\"");
    vec_each (option, &options) {
        const char *path = *option;

        if (text_skip(&path, "socket=") || *path == '/')
            xreplace(socket, path);
    }
    strings_free(&options);
}

/* Sets *value if the line gives the key one. */
static void read_line(char *line, const char *path, struct strings *files, const char *key,
                      char **value)
{
    const char *slash = strrchr(path, '/');
    struct strings words = { 0 };

    line[strcspn(line, "#")] = '\0';
    strings_split(&words, line, " \t\r");
    if (words.count == 2 && !strcasecmp(words.items[0], "include")) {
        const int folder = slash && *words.items[1] != '/' ? (int)(slash - path + 1) : 0;

        *vec_push(files) = xasprintf("%.*s%s", folder, path, words.items[1]);
    } else if (words.count && !strncasecmp(words.items[0], key, strlen(key)) && strchr(line, '=')) {
        const char *start = strchr(line, '=') + 1;

        start += strspn(start, " \t\"");
        free(*value);
        *value = xstrndup(start, strcspn(start, " \t\r\""));
    }
    strings_free(&words);
}

/* False if the file cannot be read. */
static bool read_with_includes(const char *path, const char *key, char **value)
{
    struct strings files = { 0 };
    struct buf text = { 0 };
    bool found = false;

    strings_add(&files, path);
    for (size_t i = 0; i < files.count && i < MAX_FILES; i++) {
        struct strings lines = { 0 };
        struct error ignored;

        if (file_read(AT_FDCWD, files.items[i], CONF_MAX_BYTES, &text, &ignored) < 0)
            continue;
        found = true;
        strings_split(&lines, buf_text(&text), "\n");
        vec_each (line, &lines)
            read_line(*line, files.items[i], &files, key, value);
        strings_free(&lines);
    }
    buf_free(&text);
    strings_free(&files);
    return found;
}

/* NULL if slurm.conf lacks the key. The caller frees it. */
static char *find_value(const char *key)
{
    const char *const places[] = { getenv("SLURM_CONF"), "/etc/slurm/slurm.conf",
                                   "/etc/slurm-llnl/slurm.conf", "/usr/local/etc/slurm.conf",
                                   "/run/slurm/conf/slurm.conf" };
    char *value = NULL;

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (places[i] && read_with_includes(places[i], key, &value))
            break;
    }
    return value;
}

void slurm_conf_find_munge_socket(struct settings *settings)
{
    char *value = *settings->access.munge_socket ? NULL : find_value("AuthInfo");

    if (value)
        take_auth_info(value, &settings->access.munge_socket);
    free(value);
}

void slurm_conf_find_slurmd_log(struct agent_settings *settings, const char *host)
{
    char *value = *settings->slurmd_log ? NULL : find_value("SlurmdLogFile");
    struct buf path = { 0 };

    for (const char *at = value; at && *at;) {
        if (text_skip(&at, "%n"))
            buf_puts(&path, settings->node);
        else if (text_skip(&at, "%h"))
            buf_puts(&path, host);
        else
            buf_putc(&path, *at++);
    }
    if (value)
        xreplace(&settings->slurmd_log, buf_text(&path));
    buf_free(&path);
    free(value);
}

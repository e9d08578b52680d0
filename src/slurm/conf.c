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

static void read_line(char *line, const char *path, struct strings *files, char **socket)
{
    const char *slash = strrchr(path, '/');
    struct strings words = { 0 };

    line[strcspn(line, "#")] = '\0';
    strings_split(&words, line, " \t\r");
    if (words.count == 2 && !strcasecmp(words.items[0], "include")) {
        const int folder = slash && *words.items[1] != '/' ? (int)(slash - path + 1) : 0;

        *vec_push(files) = xasprintf("%.*s%s", folder, path, words.items[1]);
    } else if (words.count && !strncasecmp(words.items[0], "AuthInfo", strlen("AuthInfo"))) {
        const char *value = strchr(line, '=');

        if (value) {
            char *trimmed;

            value += 1 + strspn(value + 1, " \t");
            trimmed = xstrndup(value, strcspn(value, " \t\r"));
            take_auth_info(trimmed, socket);
            free(trimmed);
        }
    }
    strings_free(&words);
}

/* False if the file cannot be read. */
static bool read_with_includes(const char *path, char **socket)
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
            read_line(*line, files.items[i], &files, socket);
        strings_free(&lines);
    }
    buf_free(&text);
    strings_free(&files);
    return found;
}

void slurm_conf_find_munge_socket(struct settings *settings)
{
    const char *const places[] = { getenv("SLURM_CONF"), "/etc/slurm/slurm.conf",
                                   "/etc/slurm-llnl/slurm.conf", "/usr/local/etc/slurm.conf",
                                   "/run/slurm/conf/slurm.conf" };

    if (*settings->access.munge_socket)
        return;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (places[i] && read_with_includes(places[i], &settings->access.munge_socket))
            return;
    }
}

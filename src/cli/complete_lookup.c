/* Names that only the hub or Slurm knows. Somebody is waiting at the prompt, and a settings file,
 * a name server or MUNGE can all hang, so the hub is asked by a child that is soon given up on. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "cli/complete.h"
#include "model/hostlist.h"
#include "slurm/ask.h"

#define PATIENCE_MS SECOND_MS

/* Either gives lines of a name, and perhaps a space and what it means. */
static const struct source {
    const char *path, *key, *meaning_key; /* of the hub's list and its items */
    const char *argv[8];
    bool is_slurm_first; /* since the hub knows only some */
} sources[] = {
    [LOOKUP_JOBS] = { "/api/v1/jobs?reverse=true&limit=500", "id", "name",
                      .argv = { "squeue", "--me", "-h", "-o", "%F %j" } },
    [LOOKUP_NODES] = { "/api/v1/nodes?limit=10000", "name", .argv = { "sinfo", "-h", "-o", "%N" } },
    [LOOKUP_PARTITIONS] = { "/api/v1/partitions", "name", .argv = { "sinfo", "-h", "-o", "%R" } },
    [LOOKUP_ACCOUNTS] = { "/api/v1/jobs?reverse=true&limit=500", "account",
                          .argv = { "sshare", "-nP", "-o", "account" }, .is_slurm_first = true },
    [LOOKUP_RULES] = { "/api/v1/alerts/rules", "full_name", .meaning_key = "when" },
};

/* The shell has not yet put the home folder in place of a tilde. */
static char *expand_home(const char *value)
{
    const char *home = getenv("HOME");

    return home && text_skip(&value, "~/") ? xasprintf("%s/%s", home, value) : xstrdup(value);
}

static _Noreturn void be_the_child(struct options *options, const struct source *source, int fd)
{
    const int nowhere = open("/dev/null", O_RDWR);
    struct client *client = NULL;
    struct buf lines = { 0 };
    struct error err;
    const json_t *item;
    json_t *answer;
    size_t i;

    setpgid(0, 0);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nowhere, stream);
    vec_each (given, &options->given)
        given->value = expand_home(given->value);
    if (options_apply_settings(options, &completion_command.spec) == OPTIONS_GO_ON)
        client = cli_connect(&options->settings, PATIENCE_MS, &err);
    answer = client ? client_call(client, "GET", source->path, NULL, &err) : NULL;
    json_array_foreach (json_at(answer, "items"), i, item) {
        text_escape(&lines, json_text_at(item, source->key));
        buf_putc(&lines, ' ');
        text_escape(&lines, source->meaning_key ? json_text_at(item, source->meaning_key) : "");
        buf_putc(&lines, '\n');
    }
    _exit(dprintf(fd, "%s", buf_text(&lines)) < 0);
}

static void ask_hub(struct options *options, const struct source *source, struct buf *lines)
{
    const int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    ssize_t length = 1;
    int ends[2];
    pid_t child;

    if (pipe(ends) < 0)
        return;
    child = fork();
    if (child == 0)
        be_the_child(options, source, ends[1]);
    close(ends[1]);
    while (length > 0) {
        const int64_t left_ms = deadline_ms - clock_steady_ms();
        char block[4096];

        if (left_ms <= 0 || poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, (int)left_ms) <= 0)
            break;
        length = read(ends[0], block, sizeof(block));
        buf_append(lines, block, length > 0 ? (size_t)length : 0);
    }
    if (length != 0)
        buf_free(lines);
    close(ends[0]);
    if (child > 0)
        kill(child, SIGKILL);
}

static void ask_slurm(const struct source *source, struct buf *lines)
{
    struct asker asker = { PATIENCE_MS, .stop_flag = -1 };
    struct error ignored;

    ask_clean_environment();
    if (ask_text(&asker, source->argv, lines, &ignored) < 0)
        buf_free(lines);
}

static void offer_lines(struct completion *completion, const char *text)
{
    struct strings lines = { 0 };
    struct map offered = { 0 };

    strings_split(&lines, text, "\n");
    vec_each (line, &lines) {
        char *name = *line + strspn(*line, " ");
        char *meaning = name + strcspn(name, " ");
        struct strings names = { 0 };
        struct error ignored;

        if (*meaning)
            *meaning++ = '\0';
        hostlist_expand(name, &names, &ignored);
        vec_each (each, &names) {
            if (!map_get(&offered, *each))
                completion_offer(completion, *each, meaning);
            map_put(&offered, *each, *line);
        }
        strings_free(&names);
    }
    map_free(&offered, NULL);
    strings_free(&lines);
}

void complete_look_up(struct completion *completion, enum lookup lookup)
{
    const struct source *source = &sources[lookup];
    struct buf lines = { 0 };

    if (source->is_slurm_first)
        ask_slurm(source, &lines);
    if (!lines.length)
        ask_hub(&completion->before, source, &lines);
    if (!lines.length && !source->is_slurm_first && source->argv[0])
        ask_slurm(source, &lines);
    offer_lines(completion, buf_text(&lines));
    buf_free(&lines);
}

#include "cli/alert.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#define FILE_MAX_BYTES 16000

static int read_channels(json_t *list, const char *path)
{
    struct strings lines = { 0 };
    struct buf text = { 0 };
    struct error err;
    const size_t before = json_array_size(list);
    int result = file_read(AT_FDCWD, text_equal(path, "-") ? "/dev/stdin" : path, FILE_MAX_BYTES,
                           &text, &err);

    strings_split(&lines, result == 0 ? buf_text(&text) : "", "\r\n");
    vec_each (line, &lines) {
        char *start = *line + strspn(*line, " \t");
        size_t length = strlen(start);

        while (length && strchr(" \t", start[length - 1]))
            start[--length] = '\0';
        if (*start && *start != '#')
            json_array_append_new(list, json_text(start));
    }
    if (result == 0 && json_array_size(list) == before)
        result = error_set(&err, "%s names no channel", path);
    if (result < 0)
        log_line("--notify-file: %s", err.message);
    strings_free(&lines);
    buf_free(&text);
    return result < 0 ? EXIT_FAILURE : 0;
}

int alert_put_channels(json_t *body, const struct options *options, const struct command_spec *spec)
{
    bool wants_default = false;
    json_t *list;

    if (!options_get(options, "notify") && !options_get(options, "notify-file"))
        return 0;
    list = json_put_array(body, "notify");
    vec_each (given, &options->given) {
        if (text_equal(given->spec->name, "notify-file") && read_channels(list, given->value))
            return EXIT_FAILURE;
        if (!text_equal(given->spec->name, "notify"))
            continue;
        if (text_equal(given->value, "default"))
            wants_default = true;
        else
            json_array_append_new(list, json_text(given->value));
    }
    return wants_default && json_array_size(list)
               ? options_misuse(spec, "--notify default goes with no other channel")
               : 0;
}

void alert_print_notes(const json_t *answer)
{
    const json_t *notes = json_at(answer, "notes");

    for (size_t i = 0; i < json_array_size(notes); i++)
        log_line("%s", json_string_value(json_array_get(notes, i)));
}

json_t *alert_send(struct call *call, const char *method, json_t *body)
{
    json_t *answer = cli_send(call, method, body);

    json_decref(body);
    alert_print_notes(answer);
    if (answer)
        cli_print_data(call->options, answer, NULL, NULL);
    return answer;
}

void alert_write_list(struct buf *out, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        buf_printf(out, "%s%s", i ? ", " : "", json_string_value(json_array_get(list, i)));
}

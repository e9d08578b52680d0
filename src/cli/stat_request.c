/* Reads the flags of `sweat stat` that say what to show, and how often. */
#include <ctype.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/stat.h"

#define LETTERS "cCmdDnNxXfFlLgGZ"
#define SHORTEST_MS 100

/* "0.5", "10" or "2m". */
static bool parse_interval(const char *text, int64_t *interval_ms)
{
    char *end;
    const double seconds = strtod(text, &end);

    if (strspn(text, "0123456789.") == (size_t)(end - text) && (!*end || text_equal(end, "s")) &&
        seconds <= 1e6)
        *interval_ms = llround(seconds * SECOND_MS);
    else if (!clock_parse_duration(text, interval_ms))
        return false;
    return *interval_ms >= SHORTEST_MS && *interval_ms <= HOUR_MS;
}

static int check_subsystems(const struct command_spec *spec, const char *text)
{
    for (const char *at = text; *at;) {
        if (text_skip(&at, "all") || text_skip(&at, "+") || text_skip(&at, "-"))
            continue;
        if (*at == 'M')
            return options_misuse(spec, "-s: memory is not shown for each NUMA node (M), only as "
                                        "a whole (m)");
        if (!strchr(LETTERS, *at++))
            return options_misuse(
                spec,
                "-s: there is no subsystem '%c'; choose from c (CPU), m (memory), "
                "d (disks), n (network), x (RDMA), f (NFS), l (Lustre), g (GPUs) "
                "and Z (jobs), in upper case for each device",
                at[-1]);
    }
    return *text ? OPTIONS_GO_ON : options_misuse(spec, "-s is empty");
}

/* nvidia[,i=SECONDS][,d][,s] */
static int read_import(const struct command_spec *spec, const char *text,
                       struct stat_request *request)
{
    struct strings words = { 0 };
    int status = OPTIONS_GO_ON;

    strings_split(&words, text, ",");
    if (!words.count || !text_list_has("nvidia,nvidia.ph", words.items[0]))
        status = options_misuse(spec, "--import: the only module is nvidia, not '%s'", text);
    for (size_t i = 1; status == OPTIONS_GO_ON && i < words.count; i++) {
        const char *word = words.items[i];

        if (!text_list_has("d,s", word) &&
            !(text_skip(&word, "i=") && parse_interval(word, &request->gpu_interval_ms)))
            status = options_misuse(
                spec, "--import nvidia: '%s' is not d, s, or i= with 0.1 to 3600 seconds",
                words.items[i]);
    }
    request->imported = !text_list_has(text, "d") ? "g" : text_list_has(text, "s") ? "gG" : "G";
    strings_free(&words);
    return status;
}

static int read_style(const struct options *options, const struct command_spec *spec,
                      struct stat_request *request)
{
    static const char *const styles[] = { "brief", "verbose", "plot", "json", "csv" };
    const char *separator = options_get(options, "sep");
    int64_t code = separator ? (unsigned char)*separator : 0;

    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        if (options_get(options, styles[i]) && request->style)
            return options_misuse(spec, "choose --%s or --%s, not both", request->style, styles[i]);
        if (options_get(options, styles[i]))
            request->style = styles[i];
    }
    request->options = options_get(options, "options");
    if (request->options && request->options[strspn(request->options, "TdDmz")])
        return options_misuse(
            spec, "-o: '%s' is not made of T (time), d or D (date too) and m (milliseconds)",
            request->options);
    if (separator && !number_parse(separator, 1, 126, &code) &&
        (strlen(separator) != 1 || code == '0'))
        return options_misuse(spec, "--sep: '%s' is not one character, or its ASCII code",
                              separator);
    if (separator && !options_get(options, "plot"))
        return options_misuse(spec, "--sep needs -P");
    if (request->in_detail && options_get(options, "brief"))
        return options_misuse(spec, "choose --brief or --detail, not both");
    request->separator[0] = (char)code;
    return OPTIONS_GO_ON;
}

static int read_pace(const struct options *options, const struct command_spec *spec,
                     struct stat_request *request)
{
    const char *interval = options_get(options, "interval");
    const char *count = options_get(options, "count");
    const char *runtime = options_get(options, "runtime");
    int64_t runtime_ms = 0;

    if (interval && !parse_interval(interval, &request->interval_ms))
        return options_misuse(spec, "-i: '%s' is not a time from 0.1 to 3600 seconds", interval);
    if (count && runtime)
        return options_misuse(spec, "choose -c or -R, not both");
    if (count && !number_parse(count, 1, INT64_MAX, &request->count))
        return options_misuse(spec, "-c: '%s' is not a number above 0", count);
    if (runtime && (!clock_parse_duration(runtime, &runtime_ms) || !runtime_ms))
        return options_misuse(spec, "-R: '%s' is not a duration such as 30s, 5m or 2h", runtime);
    if (runtime)
        request->count = round_up(runtime_ms, request->interval_ms) / request->interval_ms;
    if (request->gpu_interval_ms % request->interval_ms && !options_get(options, "playback"))
        return options_misuse(spec, "--import nvidia: i= must be a multiple of the interval");
    return OPTIONS_GO_ON;
}

int stat_read_request(const struct options *options, const struct command_spec *spec,
                      struct stat_request *request)
{
    const char *import = options_get(options, "import");
    int status = OPTIONS_GO_ON;

    *request = (struct stat_request){ .subsystems = options_get(options, "subsys"),
                                      .imported = "",
                                      .in_detail = options_get(options, "detail"),
                                      .interval_ms = SECOND_MS };
    if (options_get(options, "all") && request->subsystems)
        return options_misuse(spec, "choose -s or --all, not both");
    if (options_get(options, "all"))
        request->subsystems = "all";
    if (request->subsystems)
        status = check_subsystems(spec, request->subsystems);
    if (status == OPTIONS_GO_ON && import)
        status = read_import(spec, import, request);
    if (status == OPTIONS_GO_ON)
        status = read_style(options, spec, request);
    return status == OPTIONS_GO_ON ? read_pace(options, spec, request) : status;
}

/* A set of letters is kept in the order of LETTERS, so that equal sets are equal texts. */
static void change_letters(char set[32], const char *letters, bool wanted)
{
    char changed[32] = "";
    size_t length = 0;

    for (const char *letter = LETTERS; *letter; letter++) {
        if (strchr(letters, *letter) ? wanted : strchr(set, *letter) != NULL)
            changed[length++] = *letter;
    }
    text_copy(set, 32, changed);
}

/* Letters replace the set, unless + or - comes before them. */
static void apply_subsystems(const char *text, char set[32])
{
    bool wanted = true;

    if (*text != '+' && *text != '-')
        set[0] = '\0';
    while (*text) {
        if (text_skip(&text, "all"))
            change_letters(set, wanted ? STAT_ALL_SUBSYSTEMS : LETTERS, wanted);
        else if (*text == '+' || *text == '-')
            wanted = *text++ == '+';
        else
            change_letters(set, (char[]){ *text++, '\0' }, wanted);
    }
}

/* Each device's rows give way to their summary. Jobs have none. */
static void keep_summaries(char set[32])
{
    char summaries[32] = "";

    for (size_t i = 0; set[i]; i++)
        summaries[i] = (char)tolower((unsigned char)set[i]);
    set[0] = '\0';
    change_letters(set, summaries, true);
}

void stat_apply_request(const struct stat_request *request, struct display *display)
{
    const bool is_new = !*display->recorded;

    if (is_new) {
        *display = (struct display){
            STAT_ALL_SUBSYSTEMS, STAT_DEFAULT_SUBSYSTEMS, "brief", "", " ", false
        };
    }
    if (request->style)
        text_copy(display->style, sizeof(display->style), request->style);
    if (request->options)
        text_copy(display->options, sizeof(display->options), request->options);
    if (*request->separator)
        text_copy(display->separator, sizeof(display->separator), request->separator);
    if (request->subsystems)
        apply_subsystems(request->subsystems, display->shown);
    change_letters(display->shown, request->imported, true);
    display->is_chosen |= request->subsystems != NULL;
    for (const struct stat_section *section = stat_sections; request->in_detail && section->letter;
         section++) {
        const char letters[] = { section->letter, '\0', (char)toupper(section->letter), '\0' };

        /* Every GPU is recorded by itself, but the host's devices only if they were asked for. */
        if (!section->device || !stat_has_summary(display->shown, section) ||
            !(is_new || section->letter == 'g' || stat_has_detail(display->recorded, section)))
            continue;
        change_letters(display->shown, letters, false);
        change_letters(display->shown, letters + 2, true);
    }
    if (is_new && display->is_chosen)
        display->recorded[0] = '\0';
    if (is_new)
        change_letters(display->recorded, display->shown, true);
    if (request->style && text_equal(request->style, "brief"))
        keep_summaries(display->shown);
}

/* sweat stat: its flags, and which of them go together. */
#include "cli/stat.h"

#include "base/text.h"
#include "cli/cli.h"

static const struct option_spec flags[] = {
    { "subsys", 's', "LETTERS", NULL,
      "what to show (" STAT_DEFAULT_SUBSYSTEMS "); + and - change that" },
    { "all", 0, NULL, NULL, "the same as -sall: every summary, and the jobs" },
    { "interval", 'i', "SECONDS", NULL, "the time between lines, from 0.1 (1)" },
    { "count", 'c', "N", NULL, "stop after N lines" },
    { "runtime", 'R', "TIME", NULL, "stop after that long: 30s, 5m" },
    { "options", 'o', "LETTERS", NULL, "T adds the time, d or D the date, m milliseconds" },
    { "brief", 0, NULL, NULL, "one line for each interval, GPUs averaged (the default)" },
    { "verbose", 0, NULL, NULL, "more columns, in a block for each subsystem" },
    { "detail", 0, NULL, NULL, "a row for each device" },
    { "plot", 'P', NULL, NULL, "collectl's plot format" },
    { "sep", 0, "CHARACTER", NULL, "its separator, or that one's ASCII code (a space)" },
    { "import", 0, "nvidia[,i=N]", NULL, "add GPUs, and read them only every N seconds" },
    { "filename", 'f', "PATH", NULL, "also record, to a file or into a folder" },
    { "quiet", 'q', NULL, NULL, "only record" },
    { "playback", 'p', "FILE", NULL, "play recordings back" },
    { "from", 0, "TIME", NULL, "start there: 14:30, 20260301:14:30, or 14:30-14:45" },
    { "thru", 0, "TIME", NULL, "end there" },
    { "dcgm", 0, NULL, "agent.dcgm", "take profiling counters from DCGM where NVML has none" },
    { "sysroot", 0, "DIR", "agent.sysroot", "read proc, sys and dev under DIR" },
    { 0 },
};

/* The first of the flags that was given, or NULL. */
static const char *any_of(const struct options *options, const char *const *names)
{
    while (*names && !options_get(options, *names))
        names++;
    return *names;
}

static int check_filename(const struct options *options, const struct command_spec *spec)
{
    const char *path = options_get(options, "filename");
    const char *suffix = path ? strrchr(path, '.') : NULL;

    if (path && options_get(options, "playback"))
        return options_misuse(spec, "-f does not go with -p; to keep what is printed, redirect it: "
                                    "> FILE");
    if (path && text_equal(path, "-"))
        return options_misuse(spec, "-f: a recording cannot go to stdout; name a file or a folder");
    if (suffix && text_equal(suffix, ".gz"))
        return options_misuse(spec, "-f: a recording is not compressed as it is written; leave out "
                                    ".gz, and gzip it afterwards, which -p can read");
    return OPTIONS_GO_ON;
}

static int check_flags(const struct options *options, const struct command_spec *spec,
                       const struct stat_request *request)
{
    static const char *const live_only[] = { "interval", "runtime", "quiet", NULL };
    static const char *const playback_only[] = { "from", "thru", NULL };
    const bool plays = options_get(options, "playback");
    const char *misplaced = any_of(options, plays ? live_only : playback_only);
    struct display display = { 0 };

    stat_apply_request(request, &display);
    if (misplaced)
        return options_misuse(spec, "--%s %s -p", misplaced, plays ? "does not go with" : "needs");
    if (!plays && options->operands.count)
        return options_misuse(spec, "unexpected argument '%s'; -p plays a recording",
                              options->operands.items[0]);
    if (options_get(options, "quiet") && !options_get(options, "filename"))
        return options_misuse(spec, "--quiet needs -f");
    if (!*display.shown && text_equal(display.recorded, "Z"))
        return options_misuse(spec, "jobs have no brief form; leave out --brief");
    if (!*display.shown)
        return options_misuse(spec, "-s leaves nothing to show");
    return check_filename(options, spec);
}

static int run_stat(struct options *options, const struct command_spec *spec)
{
    struct stat_request request;
    int status = stat_read_request(options, spec, &request);

    if (status == OPTIONS_GO_ON)
        status = check_flags(options, spec, &request);
    if (status != OPTIONS_GO_ON)
        return status;
    return options_get(options, "playback") ? stat_play_back(options, spec, &request)
                                            : stat_run_live(options, &request);
}

const struct cli_command stat_command = {
    .spec = { .name = "sweat stat",
              .operands = "[FILE...]",
              .summary = "Watch or record this machine, as collectl does.",
              .options = { flags, cli_output_options },
              .examples =
                  "  sweat stat -oT                  CPU, disks, network and GPUs, each second\n"
                  "  sweat stat -sG -i 0.5           each GPU, twice a second\n"
                  "  sweat stat -q -f train.swf &    record everything, as in a job's script\n"
                  "  sweat stat -p train.swf --from 14:30 --thru 14:45\n"
                  "\nSubsystems, in upper case for each device:\n"
                  "  c CPU    m memory   d disks   n network   x RDMA\n"
                  "  f NFS    l Lustre   g GPUs    Z Slurm's jobs\n" },
    .optional_count = SIZE_MAX / 2,
    .run = run_stat,
};

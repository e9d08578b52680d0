/* It samples in frames of a second, so that it can stop within one, and writes frames of
 * WINDOW_MS. Both end at multiples of their length, so that nodes agree. */
#include "cli/run_record.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/run_files.h"
#include "cli/run_frames.h"
#include "cli/run_report.h"
#include "cli/run_slurm.h"
#include "cli/run_steps.h"
#include "cli/run_tasks.h"
#include "model/codec.h"
#include "sources/owner.h"
#include "sources/sampler.h"

#define GPU_SOURCES "nvml,dcgm"
#define HOST_SOURCES GPU_SOURCES ",cpu,memory,disk,network,kernel_log,rdma,nfs,lustre"

/* After the command, the driver is waited for until this long after the start, and the node's other
 * tasks for this long. */
#define START_WAIT_MS (5 * SECOND_MS)
#define TASK_WAIT_MS (3 * SECOND_MS)

struct recorder {
    struct run_place *place;
    const struct agent_settings *settings;
    int news_fd;
    struct run_news news;
    int64_t began_ms; /* on the steady clock */
    struct sampler *sampler;

    struct source_config config; /* for reading the real /proc, whatever the system root */
    struct gauge *gauge;
    struct owner owner;
    struct tasks tasks;
    int64_t tasks_ms;
    struct run_gpus gpus;

    char *path;
    int fd;
    int64_t sequence;
    struct frame window; /* not yet written */
    struct run_report *report;
};

static void hear(struct recorder *recorder)
{
    while (!recorder->news.end_ms && flag_wait(recorder->news_fd, 0)) {
        if (recv(recorder->news_fd, &recorder->news, sizeof(recorder->news), 0) <= 0)
            recorder->news = (struct run_news){ 0, clock_now_ms(), -1 };
    }
}

static void say_alive(const struct recorder *recorder)
{
    send(recorder->news_fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* A wrong system root is no reason to record nothing. */
static void open_sampler(struct recorder *recorder, const char *sources)
{
    struct agent_settings settings = *recorder->settings;
    const struct sampler_plan plan = { &settings, sources, .interval_ms = SECOND_MS,
                                       .is_aligned = true };
    struct error err;

    recorder->sampler = sampler_open(&plan, &err);
    if (recorder->sampler)
        return;
    log_line("%s", err.message);
    settings.sysroot = "/";
    recorder->sampler = sampler_open(&plan, &err);
}

static bool is_starting(const struct recorder *recorder)
{
    return recorder->sampler && sampler_is_starting(recorder->sampler);
}

static bool is_young(const struct recorder *recorder)
{
    return clock_steady_ms() - recorder->began_ms < START_WAIT_MS;
}

/* Outside Slurm, the command's processes are its job. Anywhere, they tell which GPUs it is on. */
static void read_tasks(struct recorder *recorder, struct frame *frame)
{
    const double seconds = (double)(clock_steady_ms() - recorder->tasks_ms) / SECOND_MS;
    struct tasks before = recorder->tasks;
    double cpu_count = NAN;
    cpu_set_t allowed;

    recorder->tasks = (struct tasks){ 0 };
    recorder->tasks_ms = clock_steady_ms();
    if (recorder->news.pid && !recorder->news.end_ms)
        tasks_read_tree(&recorder->tasks, recorder->gauge, recorder->news.pid);
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
        cpu_count = CPU_COUNT(&allowed);
    if (recorder->tasks.count && !recorder->place->job.job_id) {
        const int subject = frame_part(frame, PART_JOB, "command");
        double cpus = before.count ? tasks_cpu_seconds(&before, &recorder->tasks) / seconds : NAN;

        /* Time comes in ticks, so there may be a little too much. */
        cpus = cpus > cpu_count ? cpu_count : cpus;
        frame_add_value(frame, subject, METRIC_JOB_CPU_UTIL, 100 * cpus / cpu_count);
        frame_add_value(frame, subject, METRIC_JOB_CPU_USED, cpus);
        frame_add_value(frame, subject, METRIC_JOB_CPU_COUNT, cpu_count);
        frame_add_value(frame, subject, METRIC_JOB_MEM_USED, tasks_memory_bytes(&recorder->tasks));
    }
    tasks_free(&before);
}

/* Until every GPU has answered, there is no telling which a number means. */
static void keep_own(struct recorder *recorder, struct frame *frame)
{
    const struct health *nvml = frame_health(frame, "nvml");
    const struct owner by_id = { .job_id = recorder->place->job.job_id };
    bool kept[NODE_MAX_GPUS] = { false };

    if (nvml && nvml->status != HEALTH_OK && !frame->gpus.count)
        run_frames_note(frame, "no GPU can be read: %.200s", nvml->message);
    else if (nvml && !is_starting(recorder))
        run_gpus_choose(&recorder->gpus, frame, kept);
    run_frames_keep(frame, kept, owner_is_a_job(&recorder->owner) ? &recorder->owner : &by_id);
}

static void feed(struct recorder *recorder)
{
    struct run_feed feed = { .fd = -1, .claim_fd = -1 };
    struct frame frame = { 0 };

    say_alive(recorder);
    do {
        const bool is_wanted =
            run_feed_is_wanted(&feed, recorder->place, recorder->settings->sysroot);

        if (is_wanted && !recorder->sampler)
            open_sampler(recorder, GPU_SOURCES);
        if (!is_wanted) {
            sampler_close(recorder->sampler);
            recorder->sampler = NULL;
            flag_wait(recorder->news_fd, SECOND_MS);
        }
        if (recorder->sampler)
            sampler_next(recorder->sampler, -1, &frame);
        hear(recorder);
        if (!recorder->sampler || is_starting(recorder))
            continue;
        read_tasks(recorder, &frame);
        keep_own(recorder, &frame);
        text_copy(frame.node, sizeof(frame.node), recorder->place->node);
        run_feed_is_wanted(&feed, recorder->place, recorder->settings->sysroot);
        run_feed_send(&feed, &frame);
    } while (!recorder->news.end_ms || (is_starting(recorder) && is_young(recorder)));
    if (feed.fd < 0 && !is_young(recorder))
        log_line("task %" PRId64 " on %s is not recorded: the node's first task, which records, "
                 "could not be reached",
                 recorder->place->local_task, recorder->place->node);
    run_feed_close(&feed);
    frame_free(&frame);
}

static void write_window(struct recorder *recorder)
{
    const struct run_place *place = recorder->place;
    struct frame *window = &recorder->window;
    struct buf bytes = { 0 };

    if (!window->length_ms)
        return;
    run_gpus_renumber(window, recorder->settings->sysroot);
    text_copy(window->node, sizeof(window->node), place->node);
    window->stream = run_files_stream(place->id, place->is_elsewhere ? "" : place->node);
    window->sequence = recorder->sequence++;
    window->job = &recorder->place->job;
    codec_encode(&bytes, window);
    window->job = NULL;
    /* On a shared file system, another node sees only what is synced. */
    if (recorder->fd >= 0 && (file_write_all(recorder->fd, bytes.data, bytes.length) < 0 ||
                              (!place->reports && fdatasync(recorder->fd) < 0))) {
        log_line("cannot write %s: %s; the recording ends here", recorder->path, strerror(errno));
        close(recorder->fd);
        recorder->fd = -1;
    }
    buf_free(&bytes);
    frame_clear(window);
}

static void note_end(struct recorder *recorder, int64_t end_ms)
{
    const int status = recorder->news.status;
    const bool is_killed = status >= 0 && WIFSIGNALED(status);
    struct job *job = &recorder->place->job;

    /* The launcher alone knows how the command ended. */
    if (recorder->place->role != ROLE_COMPANION)
        job->end_s = round_up(end_ms, SECOND_MS) / SECOND_MS;
    job->exit_code = status < 0 ? -1 : is_killed ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (status <= 0)
        xreplace(&job->state, status ? "ENDED" : "COMPLETED");
    else if (recorder->report && run_report_is_overdue(recorder->report))
        xreplace(&job->state, "TIMEOUT");
    else if (is_killed && (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM))
        xreplace(&job->state, "CANCELLED");
    else
        xreplace(&job->state, "FAILED");
}

/* Slurm waits for all tasks anyway, unless one fails or has more to do. */
static bool may_linger(const struct recorder *recorder)
{
    return recorder->place->is_the_task && recorder->place->role == ROLE_TASK &&
           recorder->news.status == 0;
}

static void add_other_tasks(struct recorder *recorder, struct run_tasks *others,
                            struct frame *frame)
{
    struct frame shared = { .length_ms = frame->length_ms };
    int64_t count = 0;

    run_tasks_collect(others, frame, &recorder->gpus, &shared);
    keep_own(recorder, frame);
    frame_merge(frame, &shared);
    frame_free(&shared);
    vec_each (gpu, &frame->gpus)
        count += !gpu->is_split;
    if (run_tasks_unheard(others) && count < run_variable_number("SLURM_GPUS_ON_NODE"))
        run_frames_note(frame,
                        "only %" PRId64 " of the step's %" PRId64 " GPUs here are watched: %" PRId64
                        " of its tasks did not tell of theirs",
                        count, run_variable_number("SLURM_GPUS_ON_NODE"),
                        run_tasks_unheard(others));
}

/* Returns the end of the recording if the frame is its last, and otherwise 0. */
static int64_t find_end(struct recorder *recorder, struct run_tasks *others, int64_t to_ms)
{
    const int64_t end_ms = recorder->news.end_ms;
    const bool is_early =
        is_young(recorder) && (is_starting(recorder) || run_tasks_unheard(others));

    if (!end_ms || is_early)
        return 0;
    run_tasks_shut(others);
    if (run_tasks_running(others) && (may_linger(recorder) || to_ms < end_ms + TASK_WAIT_MS))
        return 0;
    return end_ms > to_ms - SECOND_MS ? min64(end_ms, to_ms) : to_ms;
}

static bool is_being_ended(void)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM);
}

/* Readable at news of the command, and after SIGTERM. */
static int open_alarm(const struct recorder *recorder, int *signal_fd)
{
    const int fd = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event wanted = { .events = EPOLLIN };
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    *signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    epoll_ctl(fd, EPOLL_CTL_ADD, *signal_fd, &wanted);
    epoll_ctl(fd, EPOLL_CTL_ADD, recorder->news_fd, &wanted);
    return fd;
}

/* Two things cannot wait for the second to end: other nodes must stop with the command, and SIGKILL
 * may follow SIGTERM at once. */
static void await_frame(struct recorder *recorder, int alarm_fd, struct frame *frame)
{
    bool is_watching = !recorder->news.end_ms && !is_being_ended();

    while (!sampler_next(recorder->sampler, is_watching ? alarm_fd : -1, frame)) {
        hear(recorder);
        is_watching = !recorder->news.end_ms && !is_being_ended();
        if (is_being_ended())
            write_window(recorder);
        if (recorder->report && recorder->news.end_ms)
            run_report_end(recorder->report);
    }
    hear(recorder);
}

static void record(struct recorder *recorder)
{
    struct run_place *place = recorder->place;
    struct run_tasks *others = run_tasks_open(place);
    struct frame *window = &recorder->window;
    struct frame frame = { 0 };
    int64_t end_ms = 0;
    int signal_fd;
    const int alarm_fd = open_alarm(recorder, &signal_fd);

    open_sampler(recorder, place->is_elsewhere ? ""
                           : place->job.job_id ? HOST_SOURCES ",jobs"
                                               : HOST_SOURCES);
    say_alive(recorder);
    while (!end_ms && recorder->sampler) {
        int64_t to_ms;
        bool is_urgent;

        await_frame(recorder, alarm_fd, &frame);
        to_ms = frame_span(&frame).to_ms;
        is_urgent = is_being_ended();
        if (!place->is_elsewhere)
            read_tasks(recorder, &frame);
        add_other_tasks(recorder, others, &frame);
        if (recorder->news.end_ms)
            say_alive(recorder);
        if (recorder->report && recorder->news.end_ms)
            run_report_end(recorder->report);
        if (recorder->report)
            is_urgent |= run_report_update(recorder->report, &place->job);
        end_ms = find_end(recorder, others, to_ms);
        /* srun's job has yet to start. */
        if (!end_ms && !place->job.node_count)
            continue;
        if (window->length_ms && frame_span(window).to_ms != frame.start_ms)
            write_window(recorder);
        /* GPUs are read in the middle of a second, which may be after the end. */
        if (end_ms && end_ms < to_ms - SECOND_MS / 2 && (recorder->sequence || window->gpus.count))
            frame.samples.count = frame.processes.count = 0;
        run_frames_extend(window, &frame, end_ms ? end_ms : to_ms);
        if (end_ms)
            note_end(recorder, end_ms);
        /* The first frame tells whose file it is. */
        is_urgent |= !recorder->sequence && !is_starting(recorder) && !run_tasks_unheard(others);
        if (end_ms || is_urgent || round_down(to_ms, WINDOW_MS) > window->start_ms)
            write_window(recorder);
    }
    close(alarm_fd);
    close(signal_fd);
    run_tasks_close(others);
    frame_free(&frame);
}

static void lead(struct recorder *recorder, const struct options *options, pid_t session)
{
    char *base = run_files_base(recorder->place, options_get(options, "output"));

    recorder->fd = run_files_create(recorder->place, base, &recorder->path);
    if (recorder->fd >= 0) {
        if (recorder->place->reports)
            recorder->report =
                run_report_start(recorder->place, options, base, recorder->path, session);
        record(recorder);
    }
    /* NFS may tell of a full disk only now. */
    if (recorder->fd >= 0 && close(recorder->fd) < 0)
        log_line("cannot write %s: %s", recorder->path, strerror(errno));
    if (recorder->report && recorder->news.pid)
        run_report_print(recorder->report, may_linger(recorder), recorder->news_fd);
    run_report_close(recorder->report);
    frame_free(&recorder->window);
    free(recorder->path);
    free(base);
}

/* It leaves the terminal's session, and takes no signal: it ends when the command has. */
static void detach(void)
{
    const int null = open("/dev/null", O_RDONLY);
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    setsid();
    if (null >= 0) {
        dup2(null, STDIN_FILENO);
        close(null);
    }
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

void run_record(struct run_place *place, const struct options *options, int fd)
{
    const pid_t session = getsid(0);
    struct recorder recorder = { place, &options->settings.agent, fd,
                                 .began_ms = clock_steady_ms() };
    struct process self = { .pid = getpid() };

    detach();
    run_slurm_prepare();
    run_steps_clean_environment();
    recorder.config.root_fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    recorder.gauge = gauge_open(&recorder.config);
    owner_look_up(recorder.config.root_fd, &self);
    if (place->job.job_id && owner_is_a_job(&self.owner)) {
        recorder.owner = self.owner;
        xreplace(&place->job.sluid, self.owner.sluid);
    }
    recorder.gpus = (struct run_gpus){ .owner = &recorder.owner, .tasks = &recorder.tasks };
    if (place->local_task)
        feed(&recorder);
    else
        lead(&recorder, options, session);
    sampler_close(recorder.sampler);
    run_gpus_free(&recorder.gpus);
    tasks_free(&recorder.tasks);
    gauge_close(recorder.gauge);
    close(recorder.config.root_fd);
}

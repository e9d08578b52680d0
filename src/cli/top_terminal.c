#include "cli/top_terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <term.h>
#include <unistd.h>

static void fit_terminal(void)
{
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, true);
}

/* Does nothing where no shell could bring it back. */
static void suspend(void)
{
    void (*handler)(int) = signal(SIGTSTP, SIG_DFL);
    sigset_t only;

    endwin();
    sigemptyset(&only);
    sigaddset(&only, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
    signal(SIGTSTP, handler);
    refresh();
}

/* Blocks the signals, in every thread that is started later too, and returns where to read them. */
static int catch_signals(void)
{
    static const int caught[] = { SIGINT,   SIGTERM, SIGHUP,  SIGQUIT,
                                  SIGWINCH, SIGTSTP, SIGCONT, SIGCHLD };
    sigset_t signals;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaddset(&signals, caught[i]);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool top_terminal_take_signals(const struct top_terminal *terminal)
{
    struct signalfd_siginfo info;

    while (read(terminal->signal_fd, &info, sizeof(info)) == sizeof(info)) {
        if (info.ssi_signo == SIGTSTP)
            suspend();
        else if (info.ssi_signo == SIGWINCH || info.ssi_signo == SIGCONT)
            fit_terminal();
        else if (info.ssi_signo != SIGCHLD)
            return true;
    }
    return false;
}

/* What a driver or a library prints would land in the midst of the screen. Returns the real stderr,
 * or -1 if it is left in place. */
static int mute_stderr(void)
{
    const int nowhere = isatty(STDERR_FILENO) ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    const int real = nowhere >= 0 ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0) : -1;

    if (real >= 0)
        dup2(nowhere, STDERR_FILENO);
    if (nowhere >= 0)
        close(nowhere);
    return real;
}

static bool can_move_cursor(void)
{
    int cause;
    bool can;

    if (setupterm(NULL, STDOUT_FILENO, &cause) != OK)
        return false;
    can = cursor_address;
    del_curterm(cur_term);
    return can;
}

int top_terminal_open(struct top_terminal *terminal, struct error *err)
{
    const char *name = getenv("TERM");

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(err,
                         "top needs a terminal; for a script, use 'sweat jobs' or 'sweat nodes'");
    /* LINES and COLUMNS may be left over from another window. */
    use_env(false);
    use_tioctl(true);
    terminal->signal_fd = catch_signals();
    terminal->screen = can_move_cursor() ? newterm(NULL, stdout, stdin) : NULL;
    if (!terminal->screen) {
        close(terminal->signal_fd);
        return error_set(err,
                         "top cannot draw on a terminal of type '%.64s'; set TERM, say to xterm",
                         name ? name : "");
    }
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    if (!getenv("ESCDELAY"))
        set_escdelay(50);
    curs_set(0);
    top_draw_start();
    terminal->real_stderr = mute_stderr();
    return 0;
}

void top_terminal_close(struct top_terminal *terminal)
{
    endwin();
    delscreen(terminal->screen);
    /* A terminal that has hung up is no failure to report. */
    clearerr(stdout);
    if (terminal->real_stderr >= 0) {
        dup2(terminal->real_stderr, STDERR_FILENO);
        close(terminal->real_stderr);
    }
    close(terminal->signal_fd);
}

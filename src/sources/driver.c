#include "sources/driver.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/child.h"
#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "model/codec.h"

/* Neither library has this status. */
#define STATUS_NO_CHILD 1000

static void fail(struct driver *driver, const char *cause)
{
    driver->greeting = (struct message){ .status = STATUS_NO_CHILD };
    text_copy(driver->greeting.note, sizeof(driver->greeting.note), cause);
}

void driver_start(struct driver *driver)
{
    char *origin = xasprintf("%" PRId64, driver->config->gpu_beat.origin_ms);
    char *interval = xasprintf("%" PRId64, driver->config->gpu_beat.interval_ms);
    const char *const argv[] = { driver->name, origin, interval,
                                 driver->config->settings->dcgm_address, NULL };
    struct error err;
    int pair[2];

    driver->started_ms = clock_steady_ms();
    driver->has_answered = false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0) {
        fail(driver, strerror(errno));
    } else {
        const int room = 16 * MESSAGE_MAX_BYTES;

        setsockopt(pair[1], SOL_SOCKET, SO_SNDBUF, &room, sizeof(room));
        driver->child = max64(child_start("/proc/self/exe", argv, pair[1], STDERR_FILENO, &err), 0);
        driver->socket = pair[0];
        close(pair[1]);
        if (!driver->child) {
            close(pair[0]);
            fail(driver, err.message);
        }
    }
    free(interval);
    free(origin);
}

void driver_stop(struct driver *driver)
{
    if (!driver->child)
        return;
    close(driver->socket);
    if (!child_kill(driver->child))
        driver->lingers = driver->child;
    driver->child = 0;
}

void driver_free(struct driver *driver)
{
    driver_stop(driver);
    frame_free(&driver->frame);
}

static bool unpack(struct driver *driver, const char *bytes, size_t size, struct message *message)
{
    const char *frame = bytes + sizeof(*message);
    struct error ignored;

    if (size < sizeof(*message))
        return false;
    memcpy(message, bytes, sizeof(*message));
    size -= sizeof(*message);
    if (message->kind != MESSAGE_DRIVER)
        return codec_check(frame, size, size, &ignored) &&
               codec_decode(frame, size, &driver->frame, &ignored) == 0;
    driver->greeting = *message;
    driver->has_answered = true;
    return false;
}

bool driver_receive(struct driver *driver, int64_t deadline_ms, struct message *message)
{
    char bytes[MESSAGE_MAX_BYTES];

    while (driver->child && flag_wait(driver->socket, deadline_ms - clock_steady_ms())) {
        const ssize_t size = recv(driver->socket, bytes, sizeof(bytes), MSG_DONTWAIT);

        if (size > 0 && unpack(driver, bytes, size, message))
            return true;
        if (size > 0)
            continue;
        driver_stop(driver);
        if (!driver->has_answered || !driver->greeting.status)
            fail(driver, "the process that reads the driver died");
    }
    if (driver_hangs_at_start(driver))
        fail(driver, "the driver hangs while starting");
    return false;
}

bool driver_is_overdue(const struct driver *driver, int64_t heard_ms)
{
    const int64_t interval_ms = driver->config->gpu_beat.interval_ms;

    /* Half a frame allows for the time that it takes to ask. */
    return driver->child && driver->has_answered &&
           clock_steady_ms() - heard_ms + interval_ms / 2 >=
               max64(driver->config->settings->driver_deadline_ms, interval_ms);
}

bool driver_hangs_at_start(const struct driver *driver)
{
    return driver->child && !driver->has_answered &&
           clock_steady_ms() - driver->started_ms >=
               DRIVER_START_DEADLINES * driver->config->settings->driver_deadline_ms;
}

void driver_replace_if_due(struct driver *driver, int64_t longest_ms)
{
    if (driver->lingers && child_reap(driver->lingers))
        driver->lingers = 0;
    /* Stuck processes must not pile up: while one lingers, the next is left alone. */
    if ((driver->child && driver->lingers) ||
        clock_steady_ms() - driver->started_ms < min64(driver->retry_ms, longest_ms))
        return;
    driver_stop(driver);
    driver_start(driver);
    driver->retry_ms =
        min64(max64(driver->retry_ms * 2, max64(driver->config->gpu_beat.interval_ms, SECOND_MS)),
              longest_ms);
}

bool driver_is_due(const struct driver *driver, const struct frame *frame)
{
    const int64_t end_ms = frame_span(frame).to_ms;

    return beat_last_ms(driver->config->gpu_beat, end_ms) == end_ms;
}

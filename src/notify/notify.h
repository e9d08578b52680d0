/* Sends one delivery to its channel. Nothing that comes out of here quotes a secret. */
#pragma once

#include "model/delivery.h"
#include "model/settings.h"

/* Call these before the first thread starts, and after the last has ended. */
void notify_setup(void);
void notify_cleanup(void);

/* Checks what [alerts] and [mail] say of sending. */
int notify_check_settings(const struct settings *settings, struct error *err);

/* Fails if the channel is malformed, or is mail and no server is set. */
int notify_check_channel(const struct settings *settings, const char *channel, struct error *err);

/* One try. Start its results zeroed. */
struct attempt {
    const struct settings *settings;

    /* One without an id or a message reminds an Alertmanager of its echoes. */
    const struct delivery *delivery;
    int64_t now_ms;
    int stop_flag;

    /* Results. */
    bool is_sent;
    bool is_refused;       /* for good: another try would fare no better */
    int64_t wait_ms;       /* what the receiver asked for, or 0 */
    struct buf recipients; /* of a mail; the caller frees it */
    struct error err;      /* a mail that was sent may have a remark */
};

/* Blocks until it is over, for a bounded time, or the flag is raised. Any thread may call it. */
void notify_send(struct attempt *attempt);

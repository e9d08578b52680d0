/* Network interfaces, from /proc/net/dev. Bonds, bridges and VLANs would count the same packet
 * again, so only those with a device behind them are taken. */
#include "base/text.h"
#include "sources/gauge.h"

enum column {
    RX_BYTES = 0,
    RX_PACKETS = 1,
    RX_ERRORS = 2,
    TX_BYTES = 8,
    TX_PACKETS = 9,
    TX_ERRORS = 10,
    COLUMNS
};

/* For where no interface has a device, as in a container. */
static bool sounds_stacked(const char *name)
{
    static const char *const kinds[] = { "bond", "team", "br",    "virbr", "docker",
                                         "veth", "vlan", "tun",   "tap",   "dummy",
                                         "ifb",  "sit",  "ip6tnl" };

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_skip(&name, kinds[i]))
            return true;
    }
    return strchr(name, '.') || text_equal(name, "lo");
}

/* A virtual machine's fast interface may serve another that has a device too, and that counts the
 * traffic of both, as on Azure. */
static bool is_counted(struct gauge *gauge, const char *name)
{
    return !text_equal(name, "lo") && gauge_exists(gauge, "sys/class/net/%s/device", name) &&
           !gauge_exists(gauge, "sys/class/net/%s/master/device", name);
}

static void add_values(struct frame *frame, int subject, const struct rates *rates)
{
    const double *of = rates->of;

    frame_add_value(frame, subject, METRIC_NET_RX, of[RX_BYTES]);
    frame_add_value(frame, subject, METRIC_NET_TX, of[TX_BYTES]);
    frame_add_value(frame, subject, METRIC_NET_RX_PACKETS, of[RX_PACKETS]);
    frame_add_value(frame, subject, METRIC_NET_TX_PACKETS, of[TX_PACKETS]);
    frame_add_value(frame, subject, METRIC_NET_ERRORS, of[RX_ERRORS] + of[TX_ERRORS]);
}

static void add_interfaces(struct gauge *gauge, const char *text, bool by_name, struct frame *frame,
                           struct rates *total)
{
    for (const char *at = text; *at; at = text_next_line(at)) {
        uint64_t counters[COLUMNS];
        struct rates rates;
        char name[32];
        size_t length;

        at += strspn(at, " ");
        length = strcspn(at, ":\n");
        if (at[length] != ':' || length >= sizeof(name))
            continue;
        text_copy(name, length + 1, at);
        if (by_name ? sounds_stacked(name) : !is_counted(gauge, name))
            continue;
        at += length + 1;
        for (enum column column = 0; column < COLUMNS; column++) {
            const uint64_t counter = counter_scan(&at);

            counters[column] = column > RX_ERRORS && column < TX_BYTES ? 0 : counter;
        }
        rates = meters_take(&gauge->meters, name, counters, COLUMNS);
        add_values(frame, source_part(gauge->config, "network", frame, PART_INTERFACE, name),
                   &rates);
        rates_add(total, &rates);
    }
}

static enum health_status network_sample(void *state, struct frame *frame, struct error *err)
{
    struct gauge *gauge = state;
    const char *text = gauge_read(gauge, err, "proc/net/dev");
    struct rates total = { 0 };

    gauge_begin(gauge, frame);
    if (!text)
        return HEALTH_FAILED;
    add_interfaces(gauge, text, false, frame, &total);
    if (!meters_any(&gauge->meters))
        add_interfaces(gauge, text, true, frame, &total);
    if (!meters_any(&gauge->meters)) {
        error_format(err, "no network interface");
        return HEALTH_ABSENT;
    }
    add_values(frame, SUBJECT_NODE, &total);
    return HEALTH_OK;
}

const struct source_ops network_source = {
    .name = "network",
    .needs_baseline = true,
    .open = gauge_open,
    .sample = network_sample,
    .close = gauge_close,
};

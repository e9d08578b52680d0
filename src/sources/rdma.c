/* InfiniBand, RoCE and EFA ports, from /sys/class/infiniband. Each read asks the adapter's
 * firmware, which may be slow or stuck. */
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "sources/gauge.h"

#define CLASS "sys/class/infiniband"

enum counter {
    RX,
    TX,
    RX_PACKETS,
    TX_PACKETS,
    COUNTERS
};

/* The first that a port has is taken. InfiniBand counts words of 4 bytes, whatever the link's
 * width. */
static const struct layout {
    const char *folder; /* in the port's */
    int unit_bytes;
    const char *files[COUNTERS];
} layouts[] = {
    { "counters_ext",
      4,
      { "port_rcv_data_64", "port_xmit_data_64", "port_rcv_packets_64", "port_xmit_packets_64" } },
    { "hw_counters", 1, { "rx_bytes", "tx_bytes", "rx_pkts", "tx_pkts" } },
    { "counters",
      4,
      { "port_rcv_data", "port_xmit_data", "port_rcv_packets", "port_xmit_packets" } },
    { "../../hw_counters", 1, { "rx_bytes", "tx_bytes", "rx_pkts", "tx_pkts" } },
};

struct round {
    struct gauge *gauge;
    struct frame *frame;
    struct error *err;
    struct rates total;
    size_t active_count;
};

static void add_values(struct frame *frame, int subject, const struct rates *rates)
{
    frame_add_value(frame, subject, METRIC_RDMA_RX, rates->of[RX]);
    frame_add_value(frame, subject, METRIC_RDMA_TX, rates->of[TX]);
    frame_add_value(frame, subject, METRIC_RDMA_RX_PACKETS, rates->of[RX_PACKETS]);
    frame_add_value(frame, subject, METRIC_RDMA_TX_PACKETS, rates->of[TX_PACKETS]);
}

/* NULL if the port has no byte counters that can be read. */
static const struct layout *read_counters(struct gauge *gauge, const char *port,
                                          uint64_t counters[COUNTERS])
{
    for (const struct layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++) {
        char folder[PATH_MAX];

        snprintf(folder, sizeof(folder), "%s/%s", port, layout->folder);
        counters[RX] = gauge_counter(gauge, folder, layout->files[RX]);
        if (counters[RX] == COUNTER_UNKNOWN)
            continue;
        for (enum counter counter = TX; counter < COUNTERS; counter++)
            counters[counter] = gauge_counter(gauge, folder, layout->files[counter]);
        return layout;
    }
    return NULL;
}

/* A counter that jumps is no traffic. Bonded ports and EFA do carry more than their stated rate. */
static void drop_impossible(struct gauge *gauge, const char *port, struct rates *rates)
{
    const double least_bytes = 2e11;
    double link_bytes;

    if (!(rates->of[RX] > least_bytes || rates->of[TX] > least_bytes))
        return;
    link_bytes = counter_value(gauge_counter(gauge, port, "rate")) * 1e9 / 8;
    if (!(fmax(rates->of[RX], rates->of[TX]) <= 2 * link_bytes))
        *rates = (struct rates){ { NAN, NAN, NAN, NAN } };
}

static void add_port(struct round *round, const char *port)
{
    struct gauge *gauge = round->gauge;
    const char *device = port + strlen(CLASS "/");
    uint64_t counters[COUNTERS] = { COUNTER_UNKNOWN, COUNTER_UNKNOWN, COUNTER_UNKNOWN,
                                    COUNTER_UNKNOWN };
    const struct layout *layout;
    struct rates rates;
    const char *state;
    char name[128];

    snprintf(name, sizeof(name), "%.*s%s", (int)strcspn(device, "/"), device, strrchr(port, '/'));
    state = gauge_read(gauge, NULL, "%s/state", port);
    if (state && !strstr(state, "ACTIVE"))
        return;
    round->active_count++;
    layout = read_counters(gauge, port, counters);
    if (!layout)
        source_fault(round->err, "%s has no byte counters that can be read", name);
    else if (counters[RX] == UINT32_MAX || counters[TX] == UINT32_MAX)
        source_fault(round->err, "the 32-bit counters of %s are full; perfquery -R resets them",
                     name);
    /* A port that never had counters must not cost the others their sum. */
    if (!layout && !meters_have(&gauge->meters, name))
        return;
    rates = meters_take(&gauge->meters, name, counters, COUNTERS);
    rates.of[RX] *= layout ? layout->unit_bytes : 1;
    rates.of[TX] *= layout ? layout->unit_bytes : 1;
    drop_impossible(gauge, port, &rates);
    add_values(round->frame, source_part(gauge->config, "rdma", round->frame, PART_RDMA_PORT, name),
               &rates);
    rates_add(&round->total, &rates);
}

static enum health_status rdma_sample(void *state, struct frame *frame, struct error *err)
{
    struct round round = { state, frame, .err = err };
    const int root_fd = round.gauge->config->root_fd;
    struct strings devices = { 0 };

    gauge_begin(round.gauge, frame);
    file_list_folders(root_fd, CLASS, &devices);
    vec_each (device, &devices) {
        char *folder = xasprintf("%s/ports", *device);
        struct strings ports = { 0 };

        file_list_folders(root_fd, folder, &ports);
        vec_each (port, &ports)
            add_port(&round, *port);
        strings_free(&ports);
        free(folder);
    }
    if (!round.active_count)
        error_format(err, devices.count ? "no RDMA port is up" : "no RDMA adapter");
    strings_free(&devices);
    if (!meters_any(&round.gauge->meters))
        return round.active_count ? HEALTH_FAILED : HEALTH_ABSENT;
    add_values(frame, SUBJECT_NODE, &round.total);
    return *err->message ? HEALTH_DEGRADED : HEALTH_OK;
}

const struct source_ops rdma_source = {
    .name = "rdma",
    .may_block = true,
    .rests_if_absent = true,
    .needs_baseline = true,
    .open = gauge_open,
    .sample = rdma_sample,
    .close = gauge_close,
};

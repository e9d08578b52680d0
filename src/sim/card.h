/* A simulated GPU: how its power, temperature and clock follow what is asked of it. */
#pragma once

#include "model/frame.h"
#include "model/rhythm.h"
#include "sim/dice.h"

#define GIB 1073741824.0

/* A type of GPU, and the partition of the nodes that have it. */
struct card_type {
    const char *name, *model, *partition;
    double memory_bytes;
    double idle_w;    /* with no process */
    double context_w; /* with a process that does nothing */
    double spin_w;    /* with a kernel that only waits */
    double limit_w;
    double clock_mhz, memory_clock_mhz;
    double pcie_rate, nvlink_rate; /* bytes a second at most; 0 if they are not reported */
    bool has_counters, has_rdma;
};

#define CARD_TYPE_COUNT 4
extern const struct card_type card_types[CARD_TYPE_COUNT];

enum slowdown {
    SLOWDOWN_NONE,
    SLOWDOWN_POWER,
    SLOWDOWN_THERMAL,
    SLOWDOWN_BRAKE,
    SLOWDOWN_SETTING,
    SLOWDOWN_COUNT
};

/* What is asked of a GPU for one second, and what is wrong with it. A zeroed one is a free GPU. */
struct load {
    bool has_process;
    bool has_peers;                        /* its job has more GPUs on the node */
    bool spins;                            /* it waits for its peers, inside a kernel */
    double util, mem_activity, sm, tensor; /* percentages */
    double drive;                          /* 0 draws context_w and 1 the limit; more is capped */
    double memory, traffic;                /* shares of its memory, and of its links' rates */
    double heat;                           /* degrees that bad cooling adds */
    double slowed;                         /* the share of its clock that it loses */
    enum slowdown slowdown;                /* and why */
    enum {
        COUNTERS_TRUE,
        COUNTERS_ZERO,
        COUNTERS_BLANK,
    } counters;
};

struct card {
    const struct card_type *type;
    struct gpu identity;
    struct dice dice;
    struct rhythm rhythm;
    double inlet, rise, sink_lag_s, appetite; /* no two cards are quite alike */
    double power_w, die, sink, energy_j;      /* die and sink are degrees above the inlet */
    double temperature, clock_mhz;

    /* Of the frame so far. */
    struct points points;
    struct load last, sum;
    int seconds, slowed_s[SLOWDOWN_COUNT];
};

void card_init(struct card *card, const struct card_type *type, int index, struct dice *dice);

/* Takes one second's readings. others is the sum of the other GPUs' utilisation; NAN with none. */
void card_step(struct card *card, const struct load *load, double others);

/* Adds what the agent would say of the seconds since the last call. */
void card_report(struct card *card, bool is_lost, struct frame *frame);

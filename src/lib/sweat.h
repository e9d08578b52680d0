/* libsweat: reads NVIDIA GPUs and sets their controls, by GEOPM's names and in its units.
 * libsweat(3) has the rest.
 *
 * It never forks, prints, aborts or exits. A call into a sick GPU's driver can block for good, and
 * so can any function here that takes a handle. A handle serves one thread at a time. */
#ifndef SWEAT_H
#define SWEAT_H

#ifdef __cplusplus
extern "C" {
#endif

/* What a function that returns an int gives on failure. Later releases may add to these. */
enum sweat_error {
    SWEAT_ERROR_INVALID = -1,     /* a wrong name, domain, index or value */
    SWEAT_ERROR_UNAVAILABLE = -2, /* this machine lacks the GPU, the driver or the feature */
    SWEAT_ERROR_FAILED = -3,      /* it did not work this time */
    SWEAT_ERROR_PERMISSION = -4,
    SWEAT_ERROR_MEMORY = -5
};

/* The numbers are GEOPM's. */
enum sweat_domain {
    SWEAT_DOMAIN_BOARD = 0, /* the whole machine; its one index is 0 */
    SWEAT_DOMAIN_GPU = 8    /* numbered as by nvidia-smi */
};

/* How the GPUs' values make the board's. */
enum sweat_aggregation {
    SWEAT_AGGREGATION_SUM,
    SWEAT_AGGREGATION_AVERAGE,
    SWEAT_AGGREGATION_EXPECT_SAME, /* no value if they differ */
    SWEAT_AGGREGATION_INTEGER_BITWISE_OR
};

enum sweat_format {
    SWEAT_FORMAT_DOUBLE,
    SWEAT_FORMAT_INTEGER
};

/* The library owns these, for good. Later releases may add members at the end. */
struct sweat_signal_info {
    const char *name;
    const char *alias; /* another name for it, or NULL */
    enum sweat_domain domain;
    enum sweat_aggregation aggregation;
    const char *unit;
    enum sweat_format format;
    int is_control;
    const char *description;
};

/* These need no GPU. They return NULL past the last signal, and for an unknown name or alias. */
const struct sweat_signal_info *sweat_signal_at(int position);
const struct sweat_signal_info *sweat_signal_named(const char *name);

struct sweat;

/* NULL if memory runs out. NVIDIA's libraries are loaded when a request first needs them. */
struct sweat *sweat_open(void);

/* Ends the handle's DCGM watch too. Accepts NULL. */
void sweat_close(struct sweat *sweat);

/* The cause of the last failure, borrowed until the next call with this handle. Accepts NULL. */
const char *sweat_error_message(const struct sweat *sweat);

/* How many indices the domain has. */
int sweat_domain_count(struct sweat *sweat, enum sweat_domain domain);

/* Adds a signal to the batch, at any time, and returns its slot. Slots count up from 0, and a
 * request that is pushed again gets the one that it had. */
int sweat_push_signal(struct sweat *sweat, const char *name, enum sweat_domain domain, int index);

/* Reads every pushed signal, and returns 0. One that cannot be read fails only its own sample. */
int sweat_read_batch(struct sweat *sweat);

/* Gives a slot's value as of the last batch, and returns 0. On failure the value is NAN. */
int sweat_sample(struct sweat *sweat, int slot, double *value);

/* Reads one signal now, and leaves the batch's values alone. On failure the value is NAN. */
int sweat_read_signal(struct sweat *sweat, const char *name, enum sweat_domain domain, int index,
                      double *value);

/* A DCGM control holds for this handle. The power limit holds for the GPU, whoever uses it; one
 * for the board is divided equally among its GPUs. */
int sweat_write_control(struct sweat *sweat, const char *name, enum sweat_domain domain, int index,
                        double value);

/* Writes the control's default. */
int sweat_reset_control(struct sweat *sweat, const char *name, enum sweat_domain domain, int index);

/* Has this user's later handles start from the control's present value. It does nothing for a
 * control that the driver keeps. */
int sweat_keep_control(struct sweat *sweat, const char *name);

#ifdef __cplusplus
}
#endif

#endif

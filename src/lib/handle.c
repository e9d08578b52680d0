/* The public functions that take a handle. They check requests, and the other files trust them. */
#include <stdlib.h>

#include "lib/reading.h"
#include "lib/steady.h"

struct sweat {
    struct machine machine;
    struct reading *batch;
    int batch_count;
    struct failure failure;
};

struct sweat *sweat_open(void)
{
    struct sweat *sweat = calloc(1, sizeof(*sweat));

    if (!sweat)
        return NULL;
    sweat->machine.start_us = steady_now_us();
    sweat->machine.activity = activity_create(&sweat->machine.cards, &sweat->machine.terms);
    if (!sweat->machine.activity) {
        sweat_close(sweat);
        return NULL;
    }
    return sweat;
}

void sweat_close(struct sweat *sweat)
{
    if (!sweat)
        return;
    activity_destroy(sweat->machine.activity);
    cards_stop(&sweat->machine.cards);
    free(sweat->batch);
    free(sweat);
}

const char *sweat_error_message(const struct sweat *sweat)
{
    return sweat ? sweat->failure.message : "out of memory";
}

/* Every public call starts with this, if only through check_name. */
static void forget_failure(struct sweat *sweat)
{
    sweat->failure.code = 0;
    sweat->failure.message[0] = '\0';
}

static int check_domain(struct sweat *sweat, enum sweat_domain domain)
{
    if (domain == SWEAT_DOMAIN_BOARD || domain == SWEAT_DOMAIN_GPU)
        return 0;
    return failure_set(&sweat->failure, SWEAT_ERROR_INVALID, "no domain has the number %d",
                       (int)domain);
}

int sweat_domain_count(struct sweat *sweat, enum sweat_domain domain)
{
    forget_failure(sweat);
    if (domain == SWEAT_DOMAIN_BOARD)
        return 1;
    if (check_domain(sweat, domain) < 0 || cards_start(&sweat->machine.cards, &sweat->failure) < 0)
        return sweat->failure.code;
    return sweat->machine.cards.count;
}

static int check_name(struct sweat *sweat, const char *name, bool to_write, enum signal_id *signal)
{
    forget_failure(sweat);
    *signal = signal_find(name);
    if (*signal == SIGNAL_COUNT)
        return failure_set(&sweat->failure, SWEAT_ERROR_INVALID, "no signal is named '%s'",
                           name ? name : "");
    if (to_write && !signal_entries[*signal].info.is_control)
        return failure_set(&sweat->failure, SWEAT_ERROR_INVALID,
                           "%s is not a control: it can only be read", name);
    return 0;
}

static int find_cards(struct sweat *sweat, enum sweat_domain domain, int index,
                      struct card_span *span)
{
    const int count = sweat_domain_count(sweat, SWEAT_DOMAIN_GPU);

    if (count < 0)
        return count;
    if (count == 0)
        return failure_set(&sweat->failure, SWEAT_ERROR_UNAVAILABLE, "the driver shows no GPU");
    if (index >= count)
        return failure_set(&sweat->failure, SWEAT_ERROR_UNAVAILABLE,
                           "there is no GPU %d: the last is GPU %d", index, count - 1);
    *span = (struct card_span){ index, domain == SWEAT_DOMAIN_GPU ? index + 1 : count };
    return 0;
}

static int check_request(struct sweat *sweat, const char *name, enum sweat_domain domain, int index,
                         bool to_write, struct reading *request)
{
    struct failure *failure = &sweat->failure;

    *request = (struct reading){ .domain = domain, .value = NAN };
    if (check_name(sweat, name, to_write, &request->signal) < 0 || check_domain(sweat, domain) < 0)
        return failure->code;
    if (index < 0 || (domain == SWEAT_DOMAIN_BOARD && index > 0))
        return failure_set(failure, SWEAT_ERROR_INVALID, "there is no %s %d: the %s is 0",
                           domain == SWEAT_DOMAIN_GPU ? "GPU" : "board", index,
                           domain == SWEAT_DOMAIN_GPU ? "first" : "only one");
    if (signal_entries[request->signal].info.domain == SWEAT_DOMAIN_GPU)
        return find_cards(sweat, domain, index, &request->span);
    if (domain != SWEAT_DOMAIN_BOARD)
        return failure_set(failure, SWEAT_ERROR_INVALID, "%s belongs to the board, not to a GPU",
                           name);
    return 0;
}

int sweat_push_signal(struct sweat *sweat, const char *name, enum sweat_domain domain, int index)
{
    struct reading request;
    struct reading *batch;

    if (check_request(sweat, name, domain, index, false, &request) < 0)
        return sweat->failure.code;
    for (int slot = 0; slot < sweat->batch_count; slot++) {
        const struct reading *old = &sweat->batch[slot];

        if (old->signal == request.signal && old->domain == domain && old->span.first == index)
            return slot;
    }
    batch = reallocarray(sweat->batch, sweat->batch_count + 1, sizeof(*batch));
    if (!batch)
        return failure_set(&sweat->failure, SWEAT_ERROR_MEMORY, "out of memory");
    (void)failure_set(&request.failure, SWEAT_ERROR_INVALID,
                      "no batch has been read since %s was pushed", name);
    batch[sweat->batch_count] = request;
    sweat->batch = batch;
    return sweat->batch_count++;
}

int sweat_read_batch(struct sweat *sweat)
{
    forget_failure(sweat);
    reading_take(&sweat->machine, sweat->batch, sweat->batch_count, false);
    return 0;
}

static int hand_over(struct sweat *sweat, const struct reading *reading, double *value)
{
    *value = reading->value;
    if (reading->failure.code)
        sweat->failure = reading->failure;
    return reading->failure.code;
}

int sweat_sample(struct sweat *sweat, int slot, double *value)
{
    forget_failure(sweat);
    *value = NAN;
    if (slot < 0 || slot >= sweat->batch_count)
        return failure_set(&sweat->failure, SWEAT_ERROR_INVALID, "the batch has no slot %d", slot);
    return hand_over(sweat, &sweat->batch[slot], value);
}

int sweat_read_signal(struct sweat *sweat, const char *name, enum sweat_domain domain, int index,
                      double *value)
{
    struct reading request;

    *value = NAN;
    if (check_request(sweat, name, domain, index, false, &request) < 0)
        return sweat->failure.code;
    reading_take(&sweat->machine, &request, 1, true);
    return hand_over(sweat, &request, value);
}

/* NAN stands for the default. */
static int set_control(struct sweat *sweat, const char *name, enum sweat_domain domain, int index,
                       double value)
{
    struct machine *machine = &sweat->machine;
    struct reading request;

    if (check_request(sweat, name, domain, index, true, &request) < 0)
        return sweat->failure.code;
    /* The board's limit reads as a sum, so its cards share what is written. */
    if (!signal_is_term(request.signal))
        return cards_limit_power(&machine->cards, request.span,
                                 value / (request.span.end - request.span.first), &sweat->failure);
    if (terms_set(&machine->terms, request.signal, value, &sweat->failure) < 0)
        return sweat->failure.code;
    activity_renew(machine->activity);
    return 0;
}

int sweat_write_control(struct sweat *sweat, const char *name, enum sweat_domain domain, int index,
                        double value)
{
    if (isnan(value))
        return failure_set(&sweat->failure, SWEAT_ERROR_INVALID, "a control cannot be set to NAN");
    return set_control(sweat, name, domain, index, value);
}

int sweat_reset_control(struct sweat *sweat, const char *name, enum sweat_domain domain, int index)
{
    return set_control(sweat, name, domain, index, NAN);
}

int sweat_keep_control(struct sweat *sweat, const char *name)
{
    enum signal_id signal;

    if (check_name(sweat, name, true, &signal) < 0)
        return sweat->failure.code;
    return signal_is_term(signal) ? terms_keep(&sweat->machine.terms, signal, &sweat->failure) : 0;
}

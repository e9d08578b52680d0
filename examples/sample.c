/* Prints the GPUs' mean activity and their total power, five times a second for one second.
 *
 *     cc sample.c $(pkg-config --cflags --libs sweat) -o sample */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <sweat.h>

static int fail(struct sweat *sweat)
{
    fprintf(stderr, "sample: %s\n", sweat_error_message(sweat));
    sweat_close(sweat);
    return EXIT_FAILURE;
}

int main(void)
{
    static const char *const names[] = { "TIME", "GPU_CORE_ACTIVITY", "GPU_POWER" };
    const struct timespec period = { .tv_nsec = 200000000 };
    struct sweat *sweat = sweat_open();
    int slots[3];

    if (!sweat ||
        sweat_write_control(sweat, "DCGM::FIELD_UPDATE_RATE", SWEAT_DOMAIN_BOARD, 0, 0.2) < 0)
        return fail(sweat);
    for (int i = 0; i < 3; i++) {
        slots[i] = sweat_push_signal(sweat, names[i], SWEAT_DOMAIN_BOARD, 0);
        if (slots[i] < 0)
            return fail(sweat);
    }
    for (int row = 0; row < 5; row++) {
        if (sweat_read_batch(sweat) < 0)
            return fail(sweat);
        for (int i = 0; i < 3; i++) {
            double value;

            /* The value is then NAN, and the next batch may have one again. */
            if (sweat_sample(sweat, slots[i], &value) < 0)
                fprintf(stderr, "sample: %s: %s\n", names[i], sweat_error_message(sweat));
            printf("%s=%g%c", names[i], value, i < 2 ? ' ' : '\n');
        }
        nanosleep(&period, NULL);
    }
    sweat_close(sweat);
    return EXIT_SUCCESS;
}

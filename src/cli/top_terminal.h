/* The terminal of `sweat top`, and the signals that bear on it. */
#pragma once

#include "cli/top_draw.h"

struct top_terminal {
    SCREEN *screen;
    int signal_fd;   /* readable when there are signals to take */
    int real_stderr; /* -1 if it is left in place */
};

/* Call it before any thread starts. */
int top_terminal_open(struct top_terminal *terminal, struct error *err);

/* Leaves the terminal as it was found. */
void top_terminal_close(struct top_terminal *terminal);

/* Resizes and suspends as they ask. True if one asks the program to end. */
bool top_terminal_take_signals(const struct top_terminal *terminal);

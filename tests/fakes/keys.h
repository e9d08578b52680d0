/* What the stand-ins answer from: files of KEY=VALUE lines in the folder that FAKE_NVML_DIR names,
 * read again at every call. */
#pragma once

#include <stdbool.h>

#define VALUE_SIZE 1024

/* The file is the stem and the number, or only the stem if that is negative. */
bool read_key(const char *stem, long number, const char *key, char *value);
double read_number(const char *stem, long number, const char *key, double otherwise);

/* Leaves the file with this one key. */
void write_number(const char *stem, long number, const char *key, double value);

/* Appends a line to the file "calls", for tests to read. */
void log_call(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* fault is "hang" (for good, as a call into a sick driver does), "crash", or a status. */
int misbehave(const char *fault);

/* Unix time. */
double seconds_now(void);

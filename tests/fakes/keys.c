#include "keys.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static FILE *open_file(const char *stem, long number, const char *mode)
{
    char path[VALUE_SIZE];

    snprintf(path, sizeof(path), number < 0 ? "%s/%s" : "%s/%s%ld", getenv("FAKE_NVML_DIR"), stem,
             number);
    return fopen(path, mode);
}

bool read_key(const char *stem, long number, const char *key, char *value)
{
    const size_t length = strlen(key);
    FILE *file = open_file(stem, number, "re");
    char line[VALUE_SIZE];
    bool found = false;

    while (file && !found && fgets(line, sizeof(line), file)) {
        found = strncmp(line, key, length) == 0 && line[length] == '=';
        if (found)
            snprintf(value, VALUE_SIZE, "%.*s", (int)strcspn(line + length + 1, "\n"),
                     line + length + 1);
    }
    if (file)
        fclose(file);
    return found;
}

double read_number(const char *stem, long number, const char *key, double otherwise)
{
    char value[VALUE_SIZE];

    return read_key(stem, number, key, value) ? strtod(value, NULL) : otherwise;
}

void write_number(const char *stem, long number, const char *key, double value)
{
    FILE *file = open_file(stem, number, "we");

    if (!file)
        abort();
    fprintf(file, "%s=%.15g\n", key, value);
    fclose(file);
}

void log_call(const char *format, ...)
{
    FILE *file = open_file("calls", -1, "ae");
    va_list args;

    if (!file)
        return;
    va_start(args, format);
    vfprintf(file, format, args);
    va_end(args);
    fputc('\n', file);
    fclose(file);
}

int misbehave(const char *fault)
{
    while (strcmp(fault, "hang") == 0)
        pause();
    if (strcmp(fault, "crash") == 0)
        raise(SIGKILL);
    return (int)strtol(fault, NULL, 10);
}

double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* libFuzzer's entry points. FUZZ_TARGET names the target; test_fuzz.py sets it. */
#include <ctype.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    { "alerts", fuzz_alerts }, { "chunks", fuzz_chunks },     { "export", fuzz_export },
    { "frames", fuzz_frames }, { "hostlist", fuzz_hostlist }, { "kernel", fuzz_kernel },
    { "logs", fuzz_logs },     { "records", fuzz_records },   { "request", fuzz_request },
    { "scrape", fuzz_scrape }, { "settings", fuzz_settings }, { "sheaves", fuzz_sheaves },
    { "slurm", fuzz_slurm },   { "sources", fuzz_sources },   { "words", fuzz_words },
};

static fuzz_target *chosen;

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("FUZZ_TARGET");

    (void)argc;
    (void)argv;
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (!name)
            puts(targets[i].name);
        else if (text_equal(name, targets[i].name))
            chosen = targets[i].run;
    }
    if (!chosen)
        exit(name ? 2 : 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *copy = xcalloc(size + 1, 1);

    memcpy(copy, data, size);
    chosen(copy, size);
    free(copy);
    return 0;
}

/* Changing bytes seldom makes a number that overflows, so every fourth change puts one in the place
 * of some digits. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static const char *const edges[] = {
        "0",
        "-1",
        "256",
        "2147483648",
        "4294967293",
        "4294967295",
        "999999999999",
        "999999999999999999",
        "9223372036854775807",
        "18446744073709551615",
        "1e308",
        "1e-308",
        "nan",
        "inf",
    };
    const char *edge = edges[(unsigned)rand_r(&seed) % COUNT_OF(edges)];
    const size_t length = strlen(edge);
    size_t start = size && rand_r(&seed) % 4 == 0 ? rand_r(&seed) % size : size;
    size_t end;

    while (start < size && !isdigit(data[start]))
        start++;
    for (end = start; end < size && isdigit(data[end]);)
        end++;
    if (start == end || size - (end - start) + length > max_size)
        return LLVMFuzzerMutate(data, size, max_size);
    memmove(data + start + length, data + end, size - end);
    /* NOLINTNEXTLINE(bugprone-not-null-terminated-result): these are bytes. */
    memcpy(data + start, edge, length);
    return size - (end - start) + length;
}

const char *fuzz_file(const char *data, size_t size)
{
    static char path[32];
    static int fd;

    if (!fd) {
        fd = memfd_create("input", MFD_CLOEXEC);
        snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    }
    if (ftruncate(fd, 0) < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
        abort();
    return path;
}

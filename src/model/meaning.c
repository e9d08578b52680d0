/* The codes and the advised actions are those of NVIDIA's Xid catalogue. The causes are inferred
 * from it. */
#include "model/meaning.h"

#define RERUN "run it again; suspect the GPU if unrelated jobs meet the same"
#define DEBUG "look for a bad address or index in the program, as with compute-sanitizer"
#define RESET "drain the node and reset the GPU"
#define RESET_AND_REPORT "drain the node, reset the GPU, and tell its vendor"
#define REBOOT "drain and reboot the node; tell its vendor if it happens again"
#define CHECK_LINKS "drain the node, reset its GPUs, and check the links"

static const struct {
    int first, last;
    struct meaning meaning;
} xids[] = {
    { 8, 8, { CAUSE_UNKNOWN, "the GPU stopped making progress on a program's work", RERUN } },
    { 13, 13, { CAUSE_PROGRAM, "a running kernel raised an exception", DEBUG } },
    { 31, 31, { CAUSE_PROGRAM, "a program used an invalid GPU address", DEBUG } },
    { 32, 32, { CAUSE_PROGRAM, "the stream of commands to the GPU was damaged", RERUN } },
    { 43, 43, { CAUSE_PROGRAM, "the work of a faulting program was stopped", NULL } },
    { 45,
      45,
      { CAUSE_UNKNOWN, "work was torn down after a kill or after another error",
        "see the Xids before it, if there are any" } },
    { 48, 48, { CAUSE_HARDWARE, "a memory error could not be corrected", RESET } },
    { 62, 62, { CAUSE_HARDWARE, "a controller on the board stopped", RESET } },
    { 63,
      63,
      { CAUSE_HARDWARE, "a bad row of memory was marked for replacement",
        "reset the GPU when it is free" } },
    { 64, 64, { CAUSE_HARDWARE, "a bad row of memory could not be replaced", RESET_AND_REPORT } },
    { 68, 68, { CAUSE_PROGRAM, "the video decoder faulted", RERUN } },
    { 69, 69, { CAUSE_PROGRAM, "a graphics command was invalid", RERUN } },
    { 74, 74, { CAUSE_HARDWARE, "an NVLink faulted", CHECK_LINKS } },
    { 79, 79, { CAUSE_HARDWARE, "the GPU has fallen off the bus", REBOOT } },
    { 92, 92, { CAUSE_HARDWARE, "corrected memory errors are frequent", "tell the GPU's vendor" } },
    { 94,
      94,
      { CAUSE_HARDWARE, "a memory error was confined to one program", "run that program again" } },
    { 95, 95, { CAUSE_HARDWARE, "a memory error could not be confined to one program", RESET } },
    { 109, 109, { CAUSE_UNKNOWN, "a context switch took too long", RESET } },
    { 110, 110, { CAUSE_HARDWARE, "the GPU had a security fault", RESET } },
    { 119, 119, { CAUSE_HARDWARE, "the GPU's firmware (GSP) did not answer", RESET } },
    { 120, 120, { CAUSE_HARDWARE, "the GPU's firmware (GSP) had an error", RESET } },
    { 121, 121, { CAUSE_HARDWARE, "the link between CPU and GPU (C2C) had an error", NULL } },
    { 136, 136, { CAUSE_HARDWARE, "a link could not be brought up", CHECK_LINKS } },
    { 137, 137, { CAUSE_PROGRAM, "a program made an NVLink access that it may not", NULL } },
    { 140,
      140,
      { CAUSE_HARDWARE, "the driver could not handle a memory error", RESET_AND_REPORT } },
    { 143, 143, { CAUSE_HARDWARE, "the GPU failed to start", RESET_AND_REPORT } },
    { 144,
      150,
      { CAUSE_HARDWARE, "an NVLink 5 faulted",
        "look up the line's sub-code in NVIDIA's Xid catalogue" } },
    { 154,
      154,
      { CAUSE_UNKNOWN, "the driver's advice for recovering the GPU has changed",
        "do what the line says" } },
    { 156, 156, { CAUSE_HARDWARE, "a faulty unit of the GPU was retired", RESET } },
    { 157, 157, { CAUSE_HARDWARE, "a faulty unit could not be retired", RESET_AND_REPORT } },
    { 158, 158, { CAUSE_HARDWARE, "the GPU had a fatal time-out", RESET } },
    { 171, 171, { CAUSE_HARDWARE, "an error in DRAM could not be corrected", RESET } },
    { 172, 172, { CAUSE_HARDWARE, "an error in SRAM could not be corrected", RESET } },
};

static const struct {
    const char *words;
    struct meaning meaning;
} lines[] = {
    { "fallen off the bus", { CAUSE_HARDWARE, "the GPU has fallen off the bus", REBOOT } },
    { "RmInitAdapter failed", { CAUSE_HARDWARE, "the driver could not start the GPU", REBOOT } },
    { "rm_init_adapter failed", { CAUSE_HARDWARE, "the driver could not start the GPU", REBOOT } },
    { "likely needs to be reset", { CAUSE_HARDWARE, "the GPU's firmware keeps failing", RESET } },
    { ": SXid (PCI:",
      { CAUSE_HARDWARE, "an NVSwitch reported an error",
        "drain the node if the line says that it is fatal" } },
    { "API mismatch: ",
      { CAUSE_SYSTEM, "the driver and its libraries are of different versions",
        "reload the driver, or reboot" } },
    { "[NV_ERR_NO_MEMORY]", { CAUSE_PROGRAM, "the driver ran out of memory", NULL } },
    { "ERROR detected invalid context",
      { CAUSE_UNKNOWN, "GPUDirect RDMA was asked to release memory that it no longer held",
        NULL } },
    { "loading NVIDIA UNIX", { CAUSE_SYSTEM, "the driver was loaded", NULL } },
};

static const struct meaning *meaning_of_line(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        if (strstr(text, lines[i].words))
            return &lines[i].meaning;
    }
    return NULL;
}

bool meaning_knows_line(const char *text)
{
    return meaning_of_line(text);
}

const struct meaning *meaning_of(const struct event *event)
{
    static const struct meaning plain = { CAUSE_UNKNOWN, NULL, NULL };
    static const struct meaning other_xid = { CAUSE_UNKNOWN, "the driver reported an error",
                                              "look it up in NVIDIA's Xid catalogue" };
    static const struct meaning missing = {
        CAUSE_UNKNOWN, NULL, "drain the node, and compare `nvidia-smi -L` with its gres.conf"
    };

    for (size_t i = 0; event->kind == EVENT_XID && i < COUNT_OF(xids); i++) {
        if (event->code >= xids[i].first && event->code <= xids[i].last)
            return &xids[i].meaning;
    }
    if (event->kind == EVENT_DRIVER && meaning_knows_line(event->text))
        return meaning_of_line(event->text);
    return event->kind == EVENT_XID           ? &other_xid
           : event->kind == EVENT_GPU_MISSING ? &missing
                                              : &plain;
}

const char *meaning_cause_name(enum cause cause)
{
    static const char *const names[] = { NULL, "program", "hardware", "system" };

    return names[cause];
}

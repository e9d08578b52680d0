#include "sources/source.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

int source_part(const struct source_config *config, const char *source, struct frame *frame,
                enum part_kind kind, const char *name)
{
    /* Several sources fill one frame. */
    if (!text_list_has(config->detailed, source) || frame->parts.count >= FRAME_MAX_PARTS / 8)
        return SUBJECT_NONE;
    return frame_part(frame, kind, name);
}

enum health_status source_fault(struct error *err, const char *format, ...)
{
    const struct error before = *err;
    struct error fault;
    va_list args;

    va_start(args, format);
    vsnprintf(fault.message, sizeof(fault.message), format, args);
    va_end(args);
    error_format(err, "%s%s%s", before.message, *before.message ? "; " : "", fault.message);
    return HEALTH_DEGRADED;
}

#include "model/exposition.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

void exposition_gauges(struct exposition *out, const char *name, const char *help)
{
    out->family = (struct family){ name, "gauge", .help = help };
}

void exposition_counters(struct exposition *out, const char *name, const char *help)
{
    out->family = (struct family){ name, "counter", .help = help };
}

void exposition_label(struct exposition *out, const char *name, const char *value)
{
    struct buf *labels = &out->labels;

    if (!*value)
        return;
    buf_join(labels, ",", name);
    buf_puts(labels, "=\"");
    for (;;) {
        const size_t plain = strcspn(value, "\\\"\n");

        /* For one byte that is not UTF-8, Prometheus would refuse the whole page. */
        text_repair(labels, value, plain);
        value += plain;
        if (!*value)
            break;
        buf_printf(labels, "\\%c", *value == '\n' ? 'n' : *value);
        value++;
    }
    buf_putc(labels, '"');
}

void exposition_label_number(struct exposition *out, const char *name, int64_t value)
{
    buf_join(&out->labels, ",", name);
    buf_printf(&out->labels, "=\"%" PRId64 "\"", value);
}

void exposition_sample(struct exposition *out, double value)
{
    struct family *family = &out->family;

    if (!isnan(value)) {
        if (!family->is_announced)
            buf_printf(&out->text, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
                       family->name, family->type);
        family->is_announced = true;
        buf_puts(&out->text, family->name);
        if (out->labels.length)
            buf_printf(&out->text, "{%s}", out->labels.data);
        /* Whole numbers are exact, and 41.2 is not 41.200000000000003. */
        buf_printf(&out->text, value == floor(value) ? " %.0f\n" : " %.15g\n", value);
    }
    buf_truncate(&out->labels, 0);
}

void exposition_sample_of(struct exposition *out, const char *label, const char *label_value,
                          double value)
{
    exposition_label(out, label, label_value);
    exposition_sample(out, value);
}

void exposition_gauge(struct exposition *out, const char *name, const char *help, double value)
{
    exposition_gauges(out, name, help);
    exposition_sample(out, value);
}

void exposition_counter(struct exposition *out, const char *name, const char *help, double value)
{
    exposition_counters(out, name, help);
    exposition_sample(out, value);
}

void exposition_free(struct exposition *out)
{
    buf_free(&out->text);
    buf_free(&out->labels);
}

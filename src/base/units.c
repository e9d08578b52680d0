#include "base/units.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"

struct scale {
    double divisor;
    char suffix[24];
};

static struct scale scale_for(double value, const char *unit)
{
    static const char *const prefixes[] = { "", "Ki", "Mi", "Gi", "Ti", "Pi" };
    struct scale scale = { 1, "" };
    int power = 0;

    if (text_skip(&unit, "bytes")) {
        for (; power < 5 && value >= scale.divisor * 1024; power++)
            scale.divisor *= 1024;
        snprintf(scale.suffix, sizeof(scale.suffix), " %sB%s", prefixes[power], unit);
    } else if (text_equal(unit, "°C")) {
        /* A degree sign would not survive a terminal that is not UTF-8. */
        text_copy(scale.suffix, sizeof(scale.suffix), " C");
    } else if (!text_equal(unit, "count")) {
        snprintf(scale.suffix, sizeof(scale.suffix), "%s%s", *unit == '%' ? "" : " ", unit);
    }
    return scale;
}

/* A small value keeps a decimal, so that "a little" does not read as "none". */
static int decimals_for(double value)
{
    return value < 9.95 && fabs(value - round(value)) >= 0.05;
}

struct label units_label(double value, const char *unit)
{
    const struct scale scale = scale_for(value, unit);
    struct label label = { "-" };

    value /= scale.divisor;
    if (!isnan(value))
        snprintf(label.text, sizeof(label.text), "%.*f%s", decimals_for(value), value,
                 scale.suffix);
    return label;
}

struct label units_ratio_label(double part, double whole, const char *unit)
{
    const struct scale scale = scale_for(whole, unit);
    struct label label;

    if (isnan(part) || isnan(whole))
        return units_label(part, unit);
    part /= scale.divisor;
    whole /= scale.divisor;
    snprintf(label.text, sizeof(label.text), "%.*f/%.*f%s", decimals_for(part), part,
             decimals_for(whole), whole, scale.suffix);
    return label;
}

struct label units_hours_label(double seconds)
{
    const double hours = seconds * SECOND_MS / HOUR_MS;
    struct label label = { "<0.1" };

    if (isnan(hours))
        return (struct label){ "-" };
    if (hours == 0 || hours >= 0.05)
        snprintf(label.text, sizeof(label.text), "%.1f", hours);
    return label;
}

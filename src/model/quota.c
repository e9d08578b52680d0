#include "model/quota.h"

#include <math.h>

#include "base/text.h"

#define AT(member) FIELD(struct quota, member)
const struct field quota_fields[] = {
    AT(name),      AT(tres),   AT(qos),   AT(account), AT(user),
    AT(partition), AT(parent), AT(limit), AT(used),    FIELDS_END,
};

double quota_amount(const char *list, const char *tres)
{
    static const char units[] = "KMGTP";
    const bool in_mib = text_equal(tres, "mem") || strncmp(tres, "bb/", 3) == 0;

    for (const char *at = list; at; at = strchr(at, ',')) {
        const char *unit;
        char *end;
        double value;

        text_skip(&at, ",");
        if (!text_skip(&at, tres) || !text_skip(&at, "="))
            continue;
        value = strtod(at, &end);
        unit = *end ? strchr(units, *end) : NULL;
        return unit ? ldexp(value, 10 * (int)(unit - units + (in_mib ? -1 : 1))) : value;
    }
    return 0;
}

#include "model/prices.h"

#include <math.h>
#include <strings.h>

#include "base/vec.h"

#define PRICE_MAX 1e9

int prices_parse(const char *text, double *price, struct error *err)
{
    char *end;
    const double value = strtod(text, &end);

    if (text[strspn(text, "0123456789.")] || *end || value > PRICE_MAX)
        return error_set(err, "'%s' is not a price, such as 2.50", text);
    *price = *text ? value : NAN;
    return 0;
}

/* Checks the whole list, and sets *price if it has the type. */
static int look_up(const char *by_type, const char *gpu_type, double *price, struct error *err)
{
    struct strings items = { 0 };
    int result = 0;

    strings_split(&items, by_type, ", ");
    for (size_t i = 0; result == 0 && i < items.count; i++) {
        char *item = items.items[i];
        char *colon = strrchr(item, ':');
        double value;

        if (!colon || colon == item || !colon[1] || prices_parse(colon + 1, &value, err) < 0) {
            result = error_set(err, "'%s' is not a type with its price, such as h100:2.50", item);
            break;
        }
        *colon = '\0';
        if (!strcasecmp(item, gpu_type))
            *price = value;
    }
    strings_free(&items);
    return result;
}

int prices_check_types(const char *by_type, struct error *err)
{
    double ignored;

    return look_up(by_type, "", &ignored, err);
}

double prices_gpu_hour(const struct prices *prices, const char *gpu_type)
{
    double price = prices->gpu_hour;
    struct error ignored;

    look_up(prices->by_type, gpu_type, &price, &ignored);
    return price;
}

#include "slurm/gres.h"

#include "base/number.h"
#include "base/text.h"
#include "model/snapshot.h"

/* "0-1,3)" */
static bool parse_indices(const char *at, struct gres *gres)
{
    do {
        int64_t first;
        int64_t last;

        if (!number_scan(&at, &first))
            return false;
        last = first;
        if (text_skip(&at, "-") && !number_scan(&at, &last))
            return false;
        if (last < first || last >= NODE_MAX_GPUS || gres->devices.count >= NODE_MAX_GPUS)
            return false;
        for (; first <= last; first++)
            vec_push(&gres->devices)->index = first;
    } while (text_skip(&at, ","));
    return *at == ')';
}

/* "0/8,2/8)": held and total, for each device in turn. */
static bool parse_shares(const char *at, struct gres *gres)
{
    int64_t index = 0;

    do {
        int64_t held;
        int64_t total;

        if (!number_scan(&at, &held) || !text_skip(&at, "/") || !number_scan(&at, &total) ||
            held > total || index >= NODE_MAX_GPUS)
            return false;
        if (held)
            *vec_push(&gres->devices) = (struct gres_device){ index, (double)held / (double)total };
        index++;
    } while (text_skip(&at, ","));
    return *at == ')';
}

static void parse_detail(const char *detail, struct gres *gres)
{
    if (text_skip(&detail, "CNT:"))
        number_scan(&detail, &gres->count);
    else if (!(text_skip(&detail, "IDX:") ? parse_indices(detail, gres)
                                          : parse_shares(detail, gres)))
        gres->devices.count = 0;
}

static void parse_entry(char *entry, struct gres *gres)
{
    /* Old releases write "gpu:(null):2(IDX:0-1)". */
    char *no_type = strstr(entry, ":(null)");
    char *detail = strchr(no_type ? no_type + 2 : entry, '(');
    const char *head = entry;
    struct strings parts = { 0 };

    if (detail)
        *detail++ = '\0';
    if (!text_skip(&head, "gres/"))
        text_skip(&head, "gres:");
    strings_split(&parts, head, ":=");
    gres->count = 1;
    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];
        int64_t count;

        if (i == 0)
            text_copy(gres->name, sizeof(gres->name), part);
        else if (i == parts.count - 1 && number_parse_size(part, &count))
            gres->count = min64(count, UINT32_MAX);
        else if (!text_equal(part, "(null)") && !text_equal(part, "no_consume"))
            text_copy(gres->type, sizeof(gres->type), part);
    }
    if (detail)
        parse_detail(detail, gres);
    gres->count = min64(gres->count, UINT32_MAX);
    strings_free(&parts);
}

struct gres_list gres_parse(const char *text)
{
    struct gres_list list = { 0 };

    while (*text) {
        bool inside = false;
        size_t length = 0;

        for (; text[length] && (inside || text[length] != ','); length++)
            inside = text[length] == '(' || (inside && text[length] != ')');
        if (length) {
            char *entry = xstrndup(text, length);

            parse_entry(entry, vec_push(&list));
            free(entry);
        }
        text += length + (text[length] == ',');
    }
    return list;
}

void gres_free(struct gres_list *list)
{
    vec_each (gres, list)
        vec_free(&gres->devices);
    vec_free(list);
}

int64_t gres_count(const struct gres_list *list, const char *name)
{
    int64_t count = 0;

    vec_each (gres, list)
        count += text_equal(gres->name, name) ? gres->count : 0;
    return count;
}

int64_t gres_count_tres_gpus(const struct gres_list *list)
{
    vec_each (gres, list) {
        if (text_equal(gres->name, "gpu") && !*gres->type)
            return gres->count;
    }
    return gres_count(list, "gpu");
}

void gres_add_gpu_types(const struct gres_list *list, struct buf *types)
{
    vec_each (gres, list) {
        if (text_equal(gres->name, "gpu") && *gres->type && gres->count &&
            !text_list_has(buf_text(types), gres->type))
            buf_join(types, ",", gres->type);
    }
}

bool gres_is_gpu_or_part(const struct gres *gres)
{
    return text_list_has("gpu,shard,mps", gres->name);
}

#include "model/fields.h"

#include "base/alloc.h"
#include "base/text.h"

static void *member(const struct field *field, const void *object)
{
    return (char *)object + field->offset;
}

static const char *text_of(const struct field *field, const void *object)
{
    const char *text =
        field->type == FIELD_CHARS ? member(field, object) : *(char **)member(field, object);

    return text ? text : "";
}

void fields_put_record(struct buf *out, unsigned type, const struct field *fields,
                       const void *object)
{
    const size_t mark = wire_begin_record(out, type);

    for (const struct field *field = fields; field->type; field++) {
        if (field->type == FIELD_INT)
            wire_put_int(out, *(int64_t *)member(field, object));
        else if (field->type == FIELD_REAL)
            wire_put_real(out, *(double *)member(field, object));
        else
            wire_put_text(out, text_of(field, object));
    }
    wire_end_record(out, mark);
}

static void decode_text(struct wire bytes, const struct field *field, void *object)
{
    if (field->type == FIELD_TEXT) {
        char **text = member(field, object);

        free(*text);
        *text = xstrndup((const char *)bytes.at, bytes.left);
    } else {
        const size_t length = bytes.left < field->size ? bytes.left : field->size - 1;
        char *text = member(field, object);

        memcpy(text, bytes.at, length);
        text[length] = '\0';
    }
}

void fields_decode(struct wire *parent, struct wire body, const struct field *fields, void *object)
{
    const struct field *field = fields;

    for (; field->type && body.left; field++) {
        if (field->type == FIELD_INT)
            *(int64_t *)member(field, object) = wire_int(&body);
        else if (field->type == FIELD_REAL)
            *(double *)member(field, object) = wire_real(&body);
        else
            decode_text(wire_bytes(&body), field, object);
    }
    fields_fill(field, object);
    parent->failed |= body.failed;
}

void fields_fill(const struct field *fields, void *object)
{
    for (const struct field *field = fields; field->type; field++) {
        if (field->type == FIELD_TEXT && !*(char **)member(field, object))
            *(char **)member(field, object) = xstrdup("");
    }
}

void fields_copy(const struct field *fields, void *to, const void *from)
{
    for (const struct field *field = fields; field->type; field++) {
        if (field->type == FIELD_TEXT)
            *(char **)member(field, to) = xstrdup(text_of(field, from));
        else
            memcpy(member(field, to), member(field, from), field->size);
    }
}

bool fields_equal(const struct field *fields, const void *a, const void *b)
{
    for (const struct field *field = fields; field->type; field++) {
        if (field->type == FIELD_TEXT || field->type == FIELD_CHARS
                ? !text_equal(text_of(field, a), text_of(field, b))
                : memcmp(member(field, a), member(field, b), field->size) != 0)
            return false;
    }
    return true;
}

void fields_free(const struct field *fields, void *object)
{
    for (const struct field *field = fields; field->type; field++) {
        if (field->type == FIELD_TEXT) {
            free(*(char **)member(field, object));
            *(char **)member(field, object) = NULL;
        }
    }
}

/* One table describes a plain struct to its encoder, decoder, copier and destructor.
 *
 * Fields are written in the table's order, so a table may only grow at its end. A reader leaves
 * fields that an older writer lacked at zero, and ignores those that a newer one added. */
#pragma once

#include <stddef.h>

#include "base/wire.h"

enum field_type {
    FIELD_END,
    FIELD_INT,   /* int64_t */
    FIELD_REAL,  /* double */
    FIELD_TEXT,  /* char *, owned; never NULL once decoded, copied or filled */
    FIELD_CHARS, /* char[size]; longer text is cut */
};

struct field {
    enum field_type type;
    size_t offset;
    size_t size;
};

/* The field's type follows from the member's, so a table cannot disagree with its struct. */
/* clang-format off */
#define FIELD(structure, member)                                                                   \
    { _Generic(&((structure *)0)->member,                                                          \
               int64_t *: FIELD_INT,                                                               \
               double *: FIELD_REAL,                                                               \
               char **: FIELD_TEXT,                                                                \
               char (*)[sizeof(((structure *)0)->member)]: FIELD_CHARS),                           \
      offsetof(structure, member), sizeof(((structure *)0)->member) }
#define FIELDS_END { FIELD_END, 0, 0 }
/* clang-format on */

/* Appends the struct as one record. */
void fields_put_record(struct buf *out, unsigned type, const struct field *fields,
                       const void *object);

/* Reads a record's body into a zeroed struct. Damage sets failed on parent. */
void fields_decode(struct wire *parent, struct wire body, const struct field *fields, void *object);

/* Makes every NULL text an empty one. */
void fields_fill(const struct field *fields, void *object);

/* Copies into a zeroed struct. */
void fields_copy(const struct field *fields, void *to, const void *from);
bool fields_equal(const struct field *fields, const void *a, const void *b);
void fields_free(const struct field *fields, void *object);

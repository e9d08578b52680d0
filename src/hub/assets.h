/* The dashboard's files. web/build.js writes the table. */
#pragma once

#include <stddef.h>

struct bytes {
    const unsigned char *data;
    size_t length;
};

struct asset {
    const char *name; /* NULL ends the table */
    const char *type;
    const char *tag; /* an ETag */
    struct bytes plain, gzipped;
};

extern const struct asset assets[];

/* The one script within index.html, as a content security policy names it. */
extern const char asset_script_hash[];

#include "nvidia/symbols.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

bool symbols_load(void *library, const char *library_name, const struct symbol *symbols,
                  void *table, char note[NOTE_SIZE])
{
    bool usable = true;

    note[0] = '\0';
    for (const struct symbol *symbol = symbols; symbol->name; symbol++) {
        const size_t length = strlen(note);
        void *function;

        memcpy(&function, (char *)table + symbol->offset, sizeof(function));
        if (!function)
            function = dlsym(library, symbol->name);
        memcpy((char *)table + symbol->offset, &function, sizeof(function));
        if (function || symbol->need == SYMBOL_OPTIONAL)
            continue;
        snprintf(note + length, NOTE_SIZE - length, "%s%s%s", length ? "" : library_name,
                 length ? ", " : " lacks ", symbol->name);
        usable = usable && symbol->need != SYMBOL_REQUIRED;
    }
    return usable;
}

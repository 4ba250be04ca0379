#include "core/element.h"
#include "core/library/arguments.h"
#include "core/library/ragged.h"

#include <locale.h>
#include <stdlib.h>

/* Prints `count` entries of `axis`, and moves *position past their elements. */
static void print_list(FILE *stream, const segsum_tensor *values, int32_t axis, int64_t count,
                       int64_t *position) {
    fputc('[', stream);
    for (int64_t i = 0; i < count && !ferror(stream); i++) {
        fputs(i > 0 ? ", " : "", stream);
        if (axis + 1 < values->rank)
            print_list(stream, values, axis + 1, values->shape[axis + 1], position);
        else
            fputs(format_element(values, (*position)++).text, stream);
    }
    fputc(']', stream);
}

static void print_rows(FILE *stream, const segsum_ragged *ragged) {
    /* The caller's locale may write decimal commas. glibc's "C" locale needs no allocation. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(plain);
    int64_t position = 0;
    fputc('[', stream);
    for (int64_t row = 0; row < ragged->length; row++) {
        fputs(row > 0 ? ", " : "", stream);
        print_list(stream, &ragged->values, 0, ragged->splits[row + 1] - ragged->splits[row],
                   &position);
    }
    fputc(']', stream);
    uselocale(callers);
    freelocale(plain);
}

segsum_status segsum_ragged_to_string(const segsum_ragged *ragged, char **text,
                                      segsum_error *error) {
    error = ERROR_OR_SCRATCH(error);
    REQUIRE(text);
    *text = NULL;
    REQUIRE(ragged);
    TRY(ragged_scan(ragged, error));
    size_t length;
    FILE *stream = open_memstream(text, &length);
    if (stream) {
        print_rows(stream, ragged);
        const bool is_whole = !ferror(stream);
        if (fclose(stream) == 0 && is_whole && *text)
            return SEGSUM_OK;
    }
    free(*text);
    *text = NULL;
    return REFUSE(error, SEGSUM_OUT_OF_MEMORY, "cannot allocate the ragged tensor's text");
}

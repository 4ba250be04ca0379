#include "core/element.h"
#include "core/library/arguments.h"
#include "core/library/ragged.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* Not open_memstream(): when glibc's cannot grow, it drops text and sets no error. */
typedef struct {
    char *text; /* NULL once memory has run out */
    size_t length, capacity;
} growing_text;

enum { FIRST_CAPACITY = 2 * sizeof(element_text) }; /* so doubling always makes room for a piece */

static void print(growing_text *made, const char *piece) {
    const size_t length = strlen(piece);
    if (made->text && made->length + length >= made->capacity) {
        char *larger = realloc(made->text, made->capacity *= 2);
        if (!larger)
            free(made->text);
        made->text = larger;
    }
    if (made->text)
        memcpy(made->text + made->length, piece, length + 1);
    made->length += length;
}

/* Prints `count` entries of `axis`, and moves *position past their elements. */
static void print_list(growing_text *made, const segsum_tensor *values, int32_t axis, int64_t count,
                       int64_t *position) {
    print(made, "[");
    for (int64_t i = 0; i < count && made->text; i++) {
        print(made, i > 0 ? ", " : "");
        if (axis + 1 < values->rank)
            print_list(made, values, axis + 1, values->shape[axis + 1], position);
        else
            print(made, format_element(values, (*position)++).text);
    }
    print(made, "]");
}

static void print_rows(growing_text *made, const segsum_ragged *ragged) {
    /* The caller's locale may write decimal commas. glibc's "C" locale needs no allocation. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(plain);
    int64_t position = 0;
    print(made, "[");
    for (int64_t row = 0; row < ragged->length && made->text; row++) {
        print(made, row > 0 ? ", " : "");
        print_list(made, &ragged->values, 0, ragged->splits[row + 1] - ragged->splits[row],
                   &position);
    }
    print(made, "]");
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
    growing_text made = {.text = malloc(FIRST_CAPACITY), .capacity = FIRST_CAPACITY};
    print_rows(&made, ragged);
    *text = made.text;
    return *text ? SEGSUM_OK
                 : REFUSE(error, SEGSUM_OUT_OF_MEMORY, "cannot allocate the ragged tensor's text");
}

#include "harness/cases/npy.h"

#include "core/names.h"
#include "harness/cases/fields.h"
#include "harness/cases/tensor_file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are read and written as such");

enum {
    MAGIC_SIZE = sizeof NPY_MAGIC - 1,
    LONGEST_HEADER = 1 << 20, /* only structured types pass a few hundred bytes */
    HEADER_ALIGNMENT = 64,
    CHUNK_SIZE = 1 << 16,
};

static bool read_bytes(FILE *stream, void *bytes, size_t count, char *message) {
    if (fread(bytes, 1, count, stream) == count)
        return true;
    return ferror(stream) ? FAIL(message, "cannot read it: %s", strerror(errno))
                          : FAIL(message, "the file is truncated");
}

static bool read_header_length(FILE *stream, uint32_t *length, char *message) {
    unsigned char magic[MAGIC_SIZE] = {0}, version[2];
    const size_t found = fread(magic, 1, MAGIC_SIZE, stream);
    if (found == 0)
        return FAIL(message, "the file is empty");
    if (memcmp(magic, NPY_MAGIC, found) != 0)
        return FAIL(message, "this is not a .npy file; " CONVERSION_ADVICE);
    if (!read_bytes(stream, version, sizeof version, message))
        return false;
    if (version[0] < 1 || version[0] > 3)
        return FAIL(message, ".npy version %d.%d is not one of 1 to 3", version[0], version[1]);
    *length = 0;
    return read_bytes(stream, length, version[0] == 1 ? 2 : 4, message) &&
           (*length <= LONGEST_HEADER ||
            FAIL(message, "the header is damaged: it claims %" PRIu32 " bytes", *length));
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\n");
}

/* The text after 'key':, or "". */
static const char *value_of(const char *dictionary, const char *key) {
    const char *text = strstr(dictionary, key);
    if (!text || (text[strlen(key)] != '\'' && text[strlen(key)] != '"'))
        return "";
    text = skip_spaces(text + strlen(key) + 1);
    return *text == ':' ? skip_spaces(text + 1) : "";
}

static bool damaged(const char *key, char *message) {
    return FAIL(message, "the header is damaged: it has no valid '%s'", key);
}

static bool refuse_type(const char *name, bool widen, char *message) {
    return FAIL(message, "the array's type is %s; convert it with astype() to %s", name,
                widen ? "an integer type" : "one of " DTYPE_NAMES);
}

static const char *kind_name(char kind) {
    static const char kinds[] = "iufcbOSUMmV";
    static const char *const names[] = {"int",        "uint",        "float", "complex",
                                        "bool",       "object",      "bytes", "str",
                                        "datetime64", "timedelta64", "void"};
    const char *found = kind ? strchr(kinds, kind) : NULL;
    return found ? names[found - kinds] : NULL;
}

/* Such as '<f4': byte order, kind and size. */
static bool parse_type(const char *text, bool widen, npy_header *header, char *message) {
    if (*text == '[')
        return FAIL(message, "the array is structured; save one of its fields alone");
    if (*text != '\'' && *text != '"')
        return damaged("descr", message);
    const char quote = *text++;
    header->is_swapped = *text == '>';
    text += *text && strchr("<>|=", *text);
    header->kind = *text;
    const char *kind = kind_name(header->kind);
    if (!kind)
        return damaged("descr", message);
    if (!widen && text[0] == 'V' && text[1] == '2' && text[2] == quote) {
        header->size = 2;
        header->view.dtype = SEGSUM_BFLOAT16;
        return true;
    }
    if (!strchr("iufc", header->kind))
        return refuse_type(kind, widen, message);
    char *end, name[32];
    const size_t size = header->size = strtoul(text + 1, &end, 10);
    if (*end != quote || size == 0 || size > 32)
        return damaged("descr", message);
    snprintf(name, sizeof name, "%s%zu", kind, size * 8);
    const bool is_integer = strchr("iu", header->kind) && size <= 8 && powerof2(size);
    header->view.dtype = widen && is_integer ? SEGSUM_INT64 : dtype_named(name);
    return header->view.dtype || refuse_type(name, widen, message);
}

/* Such as (), (3,) or, from Python 2, (2L, 3L). */
static bool parse_shape(const char *text, segsum_tensor *view) {
    if (*text != '(')
        return false;
    for (text = skip_spaces(text + 1); isdigit((unsigned char)*text); view->rank++) {
        char *end;
        const int64_t extent = strtoll(text, &end, 10);
        if (view->rank < SEGSUM_MAX_RANK)
            view->shape[view->rank] = extent;
        text = skip_spaces(end + (*end == 'L'));
        if (*text != ',' && *text != ')')
            return false;
        text = skip_spaces(text + (*text == ','));
    }
    return *text == ')';
}

static bool parse_dictionary(const char *text, bool widen, npy_header *header, char *message) {
    if (!parse_type(value_of(text, "descr"), widen, header, message))
        return false;
    const char *order = value_of(text, "fortran_order");
    header->is_fortran_order = strncmp(order, "True", 4) == 0;
    if (!header->is_fortran_order && strncmp(order, "False", 5) != 0)
        return damaged("fortran_order", message);
    return parse_shape(value_of(text, "shape"), &header->view) || damaged("shape", message);
}

/* Finds a wrong length before anything is allocated, where the stream has one. */
static bool check_length(FILE *stream, const npy_header *header, char *message) {
    const segsum_tensor *view = &header->view;
    struct stat status;
    if (view->rank > SEGSUM_MAX_RANK || !shape_fits(view->shape, view->rank) ||
        fstat(fileno(stream), &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    const int64_t needed = tensor_count(view) * (int64_t)header->size;
    const int64_t found = status.st_size - ftello(stream);
    return found == needed ||
           FAIL(message, "%s: shape %s needs %" PRId64 " bytes of data, and it has %" PRId64,
                found < needed ? "the file is truncated"
                               : "the file is damaged or holds more than one array",
                format_shape(view->shape, view->rank).text, needed, found);
}

bool npy_read_header(FILE *stream, bool widen, segsum_dtype expected, npy_header *header,
                     char *message) {
    *header = (npy_header){0};
    uint32_t length;
    if (!read_header_length(stream, &length, message))
        return false;
    char *text = must(calloc((size_t)length + 1, 1));
    const bool read =
        read_bytes(stream, text, length, message) && parse_dictionary(text, widen, header, message);
    free(text);
    if (read && header->kind == 'V' && !expected)
        return FAIL(message,
                    "the array's type is two-byte void, which is how bfloat16 is saved; if "
                    "that is what it holds, give the dtype as bfloat16");
    return read && check_length(stream, header, message);
}

/* A stored element's bits in the host's order, with a signed one's sign extended. */
static uint64_t load(const npy_header *header, const unsigned char *stored) {
    uint64_t bits = 0;
    for (size_t i = 0; i < header->size; i++)
        bits = bits << 8 | stored[header->is_swapped ? i : header->size - 1 - i];
    const uint64_t sign = UINT64_C(1) << (8 * header->size - 1);
    return header->kind == 'i' ? (bits ^ sign) - sign : bits;
}

/* Steps through a packed tensor's positions with the first axis fastest. */
static int64_t next_in_fortran_order(const segsum_tensor *tensor, const int64_t *strides,
                                     int64_t *coordinates, int64_t position) {
    for (int32_t axis = 0; axis < tensor->rank; axis++) {
        if (++coordinates[axis] < tensor->shape[axis])
            return position + strides[axis];
        position -= (tensor->shape[axis] - 1) * strides[axis];
        coordinates[axis] = 0;
    }
    return position;
}

bool npy_read_elements(FILE *stream, const npy_header *header, const segsum_tensor *tensor,
                       char *message) {
    if (tensor->rank > SEGSUM_MAX_RANK)
        return true;
    const size_t size = dtype_size(tensor->dtype);
    if (header->size == size && header->kind != 'u' && !header->is_swapped &&
        !header->is_fortran_order)
        return read_bytes(stream, tensor->data, tensor_bytes(tensor), message);

    int64_t strides[SEGSUM_MAX_RANK], coordinates[SEGSUM_MAX_RANK] = {0}, position = 0;
    for (int32_t axis = 0; axis < tensor->rank; axis++)
        strides[axis] = shape_product(tensor->shape + axis + 1, tensor->rank - axis - 1);
    unsigned char chunk[CHUNK_SIZE];
    for (size_t left = (size_t)tensor_count(tensor) * header->size; left > 0;) {
        const size_t bytes = MIN(left, sizeof chunk);
        if (!read_bytes(stream, chunk, bytes, message))
            return false;
        for (size_t offset = 0; offset < bytes; offset += header->size) {
            const uint64_t bits = load(header, chunk + offset);
            if (header->kind == 'u' && bits > INT64_MAX)
                return FAIL(message, "element %" PRId64 " is %" PRIu64 ", which int64 cannot hold",
                            position, bits);
            memcpy((char *)tensor->data + (size_t)position * size, &bits, size);
            position = header->is_fortran_order
                           ? next_in_fortran_order(tensor, strides, coordinates, position)
                           : position + 1;
        }
        left -= bytes;
    }
    return true;
}

void tensor_write_npy(FILE *stream, const void *tensor) {
    const segsum_tensor *view = tensor;
    const shape_text shape = format_shape(view->shape, view->rank);
    const int kind = view->dtype == SEGSUM_BFLOAT16 ? 'V' : dtype_is_float(view->dtype) ? 'f' : 'i';
    char dictionary[sizeof shape.text + 64];
    const int length = snprintf(dictionary, sizeof dictionary,
                                "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%.*s%s), }",
                                kind, dtype_size(view->dtype), (int)strlen(shape.text) - 2,
                                shape.text + 1, view->rank == 1 ? "," : "");
    const int prefix = MAGIC_SIZE + 4;
    const int padded = roundup(prefix + length + 1, HEADER_ALIGNMENT) - prefix;
    fprintf(stream, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 0xFF, padded >> 8, padded - 1,
            dictionary);
    if (tensor_bytes(view) > 0)
        fwrite(view->data, 1, tensor_bytes(view), stream);
}

#include "harness/cases/tensor_source.h"

#include "harness/cases/npy.h"
#include "harness/cases/reserved_files.h"
#include "harness/cases/shape_rule.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool check_memory(const segsum_tensor *view, size_t max_bytes, size_t *used, char *message) {
    if (view->rank > SEGSUM_MAX_RANK)
        return true;
    const shape_text shape = format_shape(view->shape, view->rank);
    if (!shape_fits(view->shape, view->rank))
        return FAIL(message, "shape %s is too large for any memory", shape.text);
    *used += tensor_bytes(view);
    return max_bytes == 0 || *used <= max_bytes ||
           FAIL(message,
                "shape %s is too large: it brings the size to %zu bytes, past the memory limit of "
                "%zu (--max-memory)",
                shape.text, *used, max_bytes);
}

bool check_dtype(segsum_dtype found, segsum_dtype wanted, char *message) {
    return !wanted || found == wanted ||
           FAIL(message,
                "its dtype is %s, but %s is asked for; nothing is converted, so make them agree",
                segsum_dtype_name(found), segsum_dtype_name(wanted));
}

char *path_beside(const char *path, const char *name) {
    const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
    char *joined;
    const int length = asprintf(&joined, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
    return must(length < 0 ? NULL : joined);
}

/* The first elements give the shape; read_nested() holds the others to it. */
static bool measure_nested(tensor_source *source, char *message __attribute__((unused))) {
    segsum_tensor *view = &source->view;
    for (const cJSON *item = source->json; cJSON_IsArray(item); item = item->child, view->rank++)
        if (view->rank < SEGSUM_MAX_RANK)
            view->shape[view->rank] = cJSON_GetArraySize(item);
    return true;
}

static bool read_nested(const cJSON *item, const segsum_tensor *tensor, int32_t axis,
                        int64_t *coordinates, int64_t *position, char *message) {
    const bool is_element = axis == tensor->rank;
    if (cJSON_IsArray(item) == is_element)
        return FAIL(message, "ragged nesting: %s is %s, unlike the first at its depth",
                    format_shape(coordinates, axis).text, is_element ? "an array" : "no array");
    if (is_element) {
        cJSON element = *item;
        element.string = NULL; /* the caller names a scalar's key */
        return read_element(&element, tensor, (*position)++, message) ||
               (axis > 0 && fail_in(message, "element %s", format_shape(coordinates, axis).text));
    }
    if (cJSON_GetArraySize(item) != tensor->shape[axis])
        return FAIL(message,
                    "ragged nesting: %s has length %d, but the first at its depth has %" PRId64
                    "; rows of different lengths go into one flat list, with row_splits",
                    format_shape(coordinates, axis).text, cJSON_GetArraySize(item),
                    tensor->shape[axis]);
    coordinates[axis] = 0;
    for (const cJSON *child = item->child; child; child = child->next, coordinates[axis]++)
        if (!read_nested(child, tensor, axis + 1, coordinates, position, message))
            return false;
    return true;
}

static bool fill_nested(const cJSON *form, const segsum_tensor *tensor, char *message) {
    int64_t coordinates[SEGSUM_MAX_RANK] = {0}, position = 0;
    return read_nested(form, tensor, 0, coordinates, &position, message);
}

static bool measure_shape(tensor_source *source, char *message) {
    return read_shape(member(source->json, "shape"), source->size, &source->view, message);
}

static bool fill_data(const cJSON *form, const segsum_tensor *tensor, char *message) {
    const cJSON *data = member(form, "data");
    if (!cJSON_IsArray(data))
        return refuse_item(data, "a flat array", message);
    if (cJSON_GetArraySize(data) != tensor_count(tensor))
        return FAIL(message, "data: has %d elements, but shape %s needs %" PRId64,
                    cJSON_GetArraySize(data), format_shape(tensor->shape, tensor->rank).text,
                    tensor_count(tensor));
    int64_t position = 0;
    for (const cJSON *item = data->child; item; item = item->next, position++)
        if (!read_element(item, tensor, position, message))
            return fail_in(message, "data[%" PRId64 "]", position);
    return true;
}

/* Reads the header into `view`; or, if that has data, the elements. */
static bool read_file(const tensor_source *source, segsum_tensor *view, char *message) {
    const cJSON *name = member(source->json, "file");
    if (!cJSON_IsString(name) || !*name->valuestring)
        return refuse_item(name, "the path of a .npy file", message);
    char *path = path_beside(source->path, name->valuestring);
    struct stat status;
    FILE *stream = NULL;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        (void)FAIL(message, "a pipe or device cannot be read twice; name an ordinary file");
    else if (check_not_reserved(path, message))
        stream = open_to_read(path, message);
    npy_header header;
    bool read = stream &&
                npy_read_header(stream, source->role != ROLE_VALUES, view->dtype, &header, message);
    if (read && !view->data) {
        const bool is_widened = source->role != ROLE_VALUES && header.kind != 'f';
        read = is_widened || check_dtype(header.view.dtype, view->dtype, message);
        *view = header.view;
    } else if (read) {
        read = (header.view.dtype == view->dtype && header.view.rank == view->rank &&
                memcmp(header.view.shape, source->view.shape, sizeof view->shape) == 0) ||
               FAIL(message, "the file changed while it was read");
        read = read && npy_read_elements(stream, &header, view, message);
    }
    if (stream)
        fclose(stream);
    if (!read)
        fail_in(message, "file %s", path);
    free(path);
    return read;
}

static bool measure_file(tensor_source *source, char *message) {
    return read_file(source, &source->view, message);
}

static bool measure_lengths(tensor_source *source, char *message) {
    if (source->role != ROLE_SPLITS && source->role != ROLE_IDS)
        return FAIL(message,
                    "lengths: only a case's row_splits or segment_ids can be made this way");
    if (!read_length_rule(source->json, source->path, &source->lengths, message))
        return false;
    const size_t size = dtype_size(source->view.dtype);
    const int64_t most = source->max_bytes ? (int64_t)(source->max_bytes / size) : INT64_MAX;
    source->view.rank = 1;
    source->view.shape[0] = source->role == ROLE_IDS
                                ? source->rows
                                : count_splits(&source->lengths, source->rows, most);
    return true;
}

static bool measure_draw(tensor_source *source, char *message) {
    if (source->role != ROLE_IDS && source->role != ROLE_GATHER)
        return FAIL(message, "draw: only a case's segment_ids or gather can be made this way");
    return read_draw_rule(source->json, &source->draw, message) && measure_shape(source, message);
}

typedef struct tensor_form {
    const char *name; /* the key that marks it */
    const char *known, *required;
    bool (*measure)(tensor_source *source, char *message);
    /* NULL for the forms that need more than their JSON. */
    bool (*fill)(const cJSON *form, const segsum_tensor *tensor, char *message);
} tensor_form;

#define OBJECT_FORM_NAMES "data, fill, runs, uniform, integers, file, lengths, draw"

static const tensor_form nested_form = {.measure = measure_nested, .fill = fill_nested};
static const tensor_form object_forms[] = {
    {"data", "shape, data, dtype", "shape", measure_shape, fill_data},
    {"fill", "shape, fill, dtype", "shape", measure_shape, generate_fill},
    {"runs", "shape, runs, dtype", "shape", measure_shape, generate_runs},
    {"uniform", "shape, uniform, seed, dtype", "shape, seed", measure_shape, generate_uniform},
    {"integers", "shape, integers, seed, dtype", "shape, seed", measure_shape, generate_integers},
    {"file", "file, dtype", "", measure_file, NULL},
    {"lengths", "lengths, seed, dtype", "", measure_lengths, NULL},
    {"draw", "shape, draw, seed, dtype", "shape, seed", measure_draw, NULL},
    {0},
};

static bool find_form(tensor_source *source, char *message) {
    source->form = &nested_form;
    if (!cJSON_IsObject(source->json))
        return true;
    cJSON object = *source->json;
    object.string = NULL; /* the caller names the tensor */
    for (source->form = object_forms; source->form->name; source->form++)
        if (member(&object, source->form->name))
            return check_object(&object, source->form->known, source->form->required, message);
    return check_object(&object, "shape, dtype, seed, " OBJECT_FORM_NAMES, "", message) &&
           FAIL(message, "needs one of the keys " OBJECT_FORM_NAMES);
}

/* Whether an element is written as a float is: 2.0, 1e3 or nan. Of an object's keys, only these
 * give elements. */
static bool holds_reals(const cJSON *item) {
    const char *text = number_text(item);
    if (text)
        return text[strspn(text, "+-0123456789")] != '\0';
    static const char *const keys[] = {"data", "fill", "runs", "value"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (member(item, keys[i]) && holds_reals(member(item, keys[i])))
            return true;
    for (const cJSON *child = cJSON_IsArray(item) ? item->child : NULL; child; child = child->next)
        if (holds_reals(child))
            return true;
    return false;
}

/* Leaves 0 for a file that may have any. */
static bool find_dtype(tensor_source *source, char *message) {
    const cJSON *stated = member(source->json, "dtype");
    segsum_dtype *dtype = &source->view.dtype;
    *dtype = source->dtype;
    if (stated &&
        (!read_dtype(stated, dtype, message) || !check_dtype(*dtype, source->dtype, message)))
        return false;
    if (source->role == ROLE_LONE_INDICES && *dtype == SEGSUM_INT32)
        *dtype = SEGSUM_INT64;
    if (*dtype || member(source->json, "file"))
        return true;
    const bool is_real = source->role == ROLE_VALUES &&
                         (member(source->json, "uniform") || holds_reals(source->json));
    *dtype = is_real ? SEGSUM_FLOAT64 : SEGSUM_INT64;
    return true;
}

bool tensor_source_open(tensor_source *source, char *message) {
    source->view = (segsum_tensor){0};
    return find_form(source, message) && find_dtype(source, message) &&
           source->form->measure(source, message);
}

void tensor_source_close(tensor_source *source) {
    length_rule_free(&source->lengths);
}

bool tensor_source_check(const tensor_source *source, char *message) {
    const segsum_tensor *view = &source->view;
    return view->rank > SEGSUM_MAX_RANK || !shape_fits(view->shape, view->rank) ||
           !source->form->fill || source->form->fill(source->json, view, message);
}

static bool fill(const tensor_source *source, segsum_tensor *view, char *message) {
    if (source->form->fill)
        return source->form->fill(source->json, view, message);
    if (source->form->measure == measure_file)
        return read_file(source, view, message);
    if (source->form->measure == measure_draw)
        return generate_drawn(&source->draw, source->choices, view, message);
    if (source->role == ROLE_IDS)
        generate_ids(&source->lengths, view);
    else
        generate_splits(&source->lengths, source->rows, view);
    return true;
}

bool tensor_source_build(const tensor_source *source, shared_tensor *tensor, char *message) {
    shared_tensor_copy(tensor, &source->view);
    if (source->view.rank > SEGSUM_MAX_RANK || fill(source, &tensor->view, message))
        return true;
    shared_tensor_free(tensor);
    return false;
}

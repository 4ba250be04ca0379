#include "harness/cases/tensor_file.h"

#include "harness/cases/npy.h"
#include "harness/cases/tensor_source.h"

static bool read_npy(FILE *stream, const tensor_source *source, shared_tensor *tensor,
                     char *message) {
    npy_header header;
    size_t used = 0;
    if (!npy_read_header(stream, source->role != ROLE_VALUES, source->dtype, &header, message) ||
        !check_dtype(header.view.dtype, source->dtype, message) ||
        !check_memory(&header.view, source->max_bytes, &used, message))
        return false;
    shared_tensor_copy(tensor, &header.view);
    return npy_read_elements(stream, &header, &tensor->view, message);
}

static bool read_json(FILE *stream, tensor_source *source, shared_tensor *tensor, char *message) {
    cJSON *json =
        json_read_stream(stream, "this is neither JSON nor .npy; " CONVERSION_ADVICE, message);
    source->json = json;
    size_t used = 0;
    const bool read = json && tensor_source_open(source, message) &&
                      check_memory(&source->view, source->max_bytes, &used, message) &&
                      tensor_source_build(source, tensor, message);
    cJSON_Delete(json);
    return read;
}

/* The first byte decides, since a pipe has no telling name. */
static bool read_tensor(tensor_source *source, shared_tensor *tensor, char *message) {
    *tensor = (shared_tensor){0};
    FILE *stream = open_to_read(source->path, message);
    if (!stream)
        return fail_in(message, "%s", source->path);
    const bool is_npy = (char)ungetc(getc(stream), stream) == NPY_MAGIC[0];
    const bool read = is_npy ? read_npy(stream, source, tensor, message)
                             : read_json(stream, source, tensor, message);
    fclose(stream);
    if (read)
        return true;
    shared_tensor_free(tensor);
    return fail_in(message, "%s", source->path);
}

bool tensor_file_read_values(const char *path, segsum_dtype dtype, size_t max_bytes,
                             shared_tensor *tensor, char *message) {
    tensor_source source = {.path = path, .dtype = dtype, .max_bytes = max_bytes};
    return read_tensor(&source, tensor, message);
}

bool tensor_file_read_indices(const char *path, size_t max_bytes, shared_tensor *tensor,
                              char *message) {
    tensor_source source = {.path = path, .role = ROLE_LONE_INDICES, .max_bytes = max_bytes};
    return read_tensor(&source, tensor, message);
}

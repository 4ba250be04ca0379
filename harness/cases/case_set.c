#include "harness/cases/case_check.h"

#include "core/names.h"
#include "harness/cases/fields.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

/* What a case's entries point into, besides its file's JSON. */
typedef struct {
    const char *name, *path;
    const char *tags[];
} case_record;

typedef struct loaded_file {
    struct loaded_file *next;
    cJSON *json;
    char path[];
} loaded_file;

struct case_storage {
    loaded_file *files;
    void *records; /* a tsearch() tree, by name */
    size_t capacity;
};

static int compare_names(const void *left, const void *right) {
    return strcmp(((const case_record *)left)->name, ((const case_record *)right)->name);
}

/* Names and tags are printed in tables and go into XML. */
static bool is_label(const cJSON *item) {
    if (!cJSON_IsString(item))
        return false;
    for (const char *c = item->valuestring; *c; c++)
        if (is_control(*c))
            return false;
    return *item->valuestring;
}

static bool check_label(const cJSON *item, char *message) {
    return is_label(item) || refuse_item(item, "a string of one line, not empty", message);
}

static bool add_record(struct case_storage *storage, case_entry *entry, char *message) {
    const cJSON *tags = member(entry->json, "tags");
    if (tags && !cJSON_IsArray(tags))
        return refuse_item(tags, "an array of strings", message);
    const size_t count = (size_t)cJSON_GetArraySize(tags);
    case_record *record = must(calloc(1, sizeof *record + (count + 1) * sizeof *record->tags));
    record->name = entry->name;
    record->path = entry->path;
    const case_record *first =
        *(case_record **)must(tsearch(record, &storage->records, compare_names));
    if (first != record) {
        free(record);
        return FAIL(message, "name: duplicate of an earlier case in %s", first->path);
    }
    entry->tags = record->tags;
    const char **next = record->tags;
    for (const cJSON *tag = tags ? tags->child : NULL; tag; tag = tag->next) {
        if (!check_label(tag, message))
            return fail_in_item(tags, message);
        *next++ = tag->valuestring;
    }
    return true;
}

static bool add_entry(case_set *set, case_entry entry, char *message) {
    if (!case_check(&entry, message))
        return false;
    if (set->count == set->storage->capacity) {
        set->storage->capacity = MAX(2 * set->count, 16);
        set->entries = must(reallocarray(set->entries, set->storage->capacity, sizeof entry));
    }
    set->entries[set->count++] = entry;
    return true;
}

static bool add_each_dtype(case_set *set, case_entry entry, char *message) {
    const cJSON *dtypes = member(entry.json, "dtype");
    if (!cJSON_IsArray(dtypes) || !dtypes->child)
        return (!dtypes || read_dtype(dtypes, &entry.dtype, message)) &&
               add_entry(set, entry, message);
    segsum_dtype listed = 0;
    for (const cJSON *dtype = dtypes->child; dtype; dtype = dtype->next) {
        if (!read_dtype(dtype, &entry.dtype, message))
            return fail_in_item(dtypes, message);
        if (listed & entry.dtype)
            return FAIL(message, "dtype: %s is listed twice", dtype->valuestring);
        listed |= entry.dtype;
        if (!add_entry(set, entry, message))
            return false;
    }
    return true;
}

static bool add_case(case_set *set, const char *path, const cJSON *json, char *message) {
    if (!check_object(json,
                      "name, op, dtype, inputs, attrs, expect, tags, note, source, least_size",
                      "name, op, inputs", message) ||
        !check_label(member(json, "name"), message) ||
        !check_kind(member(json, "note"), JSON_TEXT, message) ||
        !check_kind(member(json, "source"), JSON_TEXT, message))
        return false;
    const cJSON *op = member(json, "op"), *least_size = member(json, "least_size");
    case_entry entry = {.path = path,
                        .name = member(json, "name")->valuestring,
                        .op = cJSON_IsString(op) ? operator_named(op->valuestring) : 0,
                        .json = json};
    if (!entry.op)
        return refuse_item(op, "one of " OPERATOR_NAMES, message);
    return (!least_size || read_integer(least_size, 1, INT64_MAX, &entry.least_size, message)) &&
           add_record(set->storage, &entry, message) && add_each_dtype(set, entry, message);
}

static bool check_outline(const cJSON *json, char *message) {
    if (!member(json, "format") && !member(json, "cases"))
        return FAIL(message, "this is no case file, which is {\"format\": %d, \"cases\": [...]}",
                    CASE_FORMAT);
    return check_format(json, CASE_FORMAT, message) &&
           check_object(json, "format, cases, note, $schema", "format, cases", message) &&
           check_kind(member(json, "note"), JSON_TEXT, message) &&
           check_kind(member(json, "$schema"), JSON_TEXT, message) &&
           check_kind(member(json, "cases"), JSON_ARRAY, message);
}

static cJSON *read_json(const char *path, char *message) {
    FILE *stream = open_to_read(path, message);
    if (!stream)
        return NULL;
    cJSON *json = json_read_stream(
        stream, "this is no case file, which is JSON; " CONVERSION_ADVICE, message);
    fclose(stream);
    return json;
}

static bool add_file(case_set *set, const char *path, char *message) {
    loaded_file *file = must(malloc(sizeof *file + strlen(path) + 1));
    *file = (loaded_file){set->storage->files, read_json(path, message)};
    memcpy(file->path, path, strlen(path) + 1);
    set->storage->files = file;
    if (!file->json || !check_outline(file->json, message))
        return fail_in(message, "%s", path);
    size_t index = 0;
    for (const cJSON *json = member(file->json, "cases")->child; json; json = json->next, index++) {
        if (add_case(set, file->path, json, message))
            continue;
        const cJSON *name = member(json, "name");
        return is_label(name) ? fail_in(message, "%s: case \"%.200s\"", path, name->valuestring)
                              : fail_in(message, "%s: cases[%zu]", path, index);
    }
    return true;
}

/* Editors and archivers leave hidden files beside the real ones. */
static int is_case_file(const struct dirent *file) {
    const char *suffix = strrchr(file->d_name, '.');
    return file->d_name[0] != '.' && suffix && strcasecmp(suffix, ".json") == 0;
}

static bool add_folder(case_set *set, const char *folder, char *message) {
    struct dirent **files;
    const int count = scandir(folder, &files, is_case_file, alphasort);
    if (count < 0)
        return FAIL(message, "%s: cannot open it: %s", folder, strerror(errno));
    bool added = count > 0 || FAIL(message, "%s: this folder has no .json file", folder);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX + NAME_MAX + 2];
        snprintf(path, sizeof path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                 files[i]->d_name);
        added = added && add_file(set, path, message);
        free(files[i]);
    }
    free(files);
    return added;
}

bool case_set_add(case_set *set, const char *path, char *message) {
    if (!set->storage)
        set->storage = must(calloc(1, sizeof *set->storage));
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? add_folder(set, path, message)
                                                               : add_file(set, path, message);
}

void case_set_free(case_set *set) {
    if (set->storage) {
        tdestroy(set->storage->records, free);
        for (loaded_file *file = set->storage->files, *next; file; file = next) {
            next = file->next;
            cJSON_Delete(file->json);
            free(file);
        }
    }
    free(set->storage);
    free(set->entries);
    *set = (case_set){0};
}

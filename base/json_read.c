/* cJSON builds the tree, but keeps no positions, reads numbers only as doubles and allows duplicate
 * keys. So it is given a copy in which every number is 0, and the tree is then walked in step with
 * the tokens of the real text. */
#include "base/json_read.h"

#include "base/allowance.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

static void *allocate(size_t bytes) {
    return must(malloc(bytes));
}

/* cJSON would take a failed allocation for a syntax error, or quietly leave a key out. */
__attribute__((constructor)) static void watch_allocations(void) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate, free});
}

typedef struct {
    const char *text; /* ends with its only NUL */
    const char *token, *token_end;
    char *message;
} scanner;

static bool fail_at(const scanner *scan, const char *place) {
    size_t line = 1, column = 1;
    for (const char *c = scan->text; c < place; c++) {
        if (*c == '\n' || (*c == '\r' && c[1] != '\n'))
            line++, column = 1;
        else if ((*c & 0xC0) != 0x80)
            column++;
    }
    return fail_in(scan->message, "line %zu, column %zu", line, column);
}

#define FAIL_AT(scan, place, ...) ((void)FAIL((scan)->message, __VA_ARGS__), fail_at(scan, place))

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '-' || c == '+' || c == '.';
}

/* A token is a string up to its closing quote or the line's end, a word, or one other byte. */
static bool next_token(scanner *scan) {
    const char *end = scan->token = scan->token_end + strspn(scan->token_end, " \t\r\n");
    if (*end == '"') {
        for (end++; *end && *end != '"' && *end != '\r' && *end != '\n'; end++)
            end += *end == '\\' && end[1];
        end += *end == '"';
    } else if (is_word_character(*end)) {
        while (is_word_character(*end))
            end++;
    } else {
        end += *end != '\0';
    }
    scan->token_end = end;
    return *scan->token != '\0';
}

bool is_number_text(const char *text, size_t length) {
    char *end;
    (void)strtod(text, &end);
    return length > 0 && end == text + length && is_word_character(*text) &&
           !memchr(text, 'x', length) && !memchr(text, 'X', length) && end[-1] != ')';
}

size_t utf8_length(const char *text, size_t length) {
    size_t valid = 0;
    while (valid < length && isascii(text[valid]))
        valid++;
    if (valid == length)
        return valid;
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    must((intptr_t)decoder == -1 ? NULL : decoder);
    char *rest = (char *)text, decoded[1 << 16];
    for (bool is_full = true; is_full;) {
        char *output = decoded;
        size_t room = sizeof decoded;
        is_full = iconv(decoder, &rest, &length, &output, &room) == (size_t)-1 && errno == E2BIG;
    }
    iconv_close(decoder);
    return (size_t)(rest - text);
}

/* UTF-16 or UTF-32: a byte-order mark, or else a few characters that are each one byte among NULs.
 * A binary file's NULs keep no such step. */
static bool is_wide_text(const char *text, size_t length) {
    if (length >= 2 && (!memcmp(text, "\xFF\xFE", 2) || !memcmp(text, "\xFE\xFF", 2)))
        return true;
    if (length >= 4 && !memcmp(text, "\0\0\xFE\xFF", 4))
        return true;
    for (size_t width = 2; width <= 4 && width <= length; width *= 2) {
        const size_t place = text[0] ? 0 : width - 1;
        bool keeps_step = true;
        for (size_t i = 0; i < length && i < 4 * width; i++)
            keeps_step &= (text[i] != '\0') == (i % width == place);
        if (keeps_step)
            return true;
    }
    return false;
}

static bool check_encoding(const scanner *scan, size_t length) {
    const char *text = scan->text;
    if (is_wide_text(text, length))
        return FAIL(scan->message, "the text is UTF-16 or UTF-32; save it as UTF-8");
    const size_t valid = utf8_length(text, length);
    if (strlen(text) < valid)
        return FAIL_AT(scan, text + strlen(text), "a NUL byte; this is not a text file");
    return valid == length || FAIL_AT(scan, text + valid, "byte 0x%02X is not UTF-8; save as UTF-8",
                                      (unsigned char)text[valid]);
}

static bool check_string(const scanner *scan) {
    for (const char *c = scan->token + 1; c < scan->token_end; c++) {
        if (*c == '"')
            return true;
        if (*c != '\\')
            continue;
        if (strncmp(c, "\\u0000", 6) == 0)
            return FAIL_AT(scan, c, "a string cannot hold \\u0000");
        if (!strchr("\"\\/bfnrtu", c[1]) ||
            (c[1] == 'u' && strspn(c + 2, "0123456789abcdefABCDEF") < 4))
            return FAIL_AT(scan, c, "unknown escape; write a backslash as \\\\, and paths with /");
        c++;
    }
    return FAIL_AT(scan, scan->token, "this string is not closed on its line");
}

/* Refuses a token that JSON has no place for, with the likeliest remedy. */
static bool refuse_token(const scanner *scan) {
    const char *token = scan->token;
    const int length = (int)(scan->token_end - token);
    if (is_word_character(*token))
        return FAIL_AT(scan, token,
                       "%.*s is not a number, true, false or null; text goes in double quotes",
                       length < 40 ? length : 40, token);
    if (*token == '/' || *token == '#')
        return FAIL_AT(scan, token, "JSON has no comments");
    if (*token == '\'')
        return FAIL_AT(scan, token, "strings go in double quotes");
    if (isgraph((unsigned char)*token))
        return FAIL_AT(scan, token, "unexpected %c", *token);
    return FAIL_AT(scan, token,
                   "a character that JSON allows only in strings; retype the quote, space or sign");
}

static bool is_keyword(const char *token, size_t length) {
    return (length == 4 && (!memcmp(token, "true", 4) || !memcmp(token, "null", 4))) ||
           (length == 5 && !memcmp(token, "false", 5));
}

/* Checks each token, and turns the numbers in `copy` into 0. */
static bool check_tokens(scanner scan, char *copy) {
    int depth = 0;
    for (const char *previous = NULL; next_token(&scan); previous = scan.token) {
        const char first = *scan.token;
        const size_t length = (size_t)(scan.token_end - scan.token);
        if (previous && depth == 0)
            return FAIL_AT(&scan, scan.token, "more text follows the end of the JSON value");
        if (first == '"') {
            if (!check_string(&scan))
                return false;
        } else if (first == '[' || first == '{') {
            if (++depth > JSON_MAX_DEPTH)
                return FAIL_AT(&scan, scan.token, "nested more than %d deep", JSON_MAX_DEPTH);
        } else if (first == ']' || first == '}') {
            if (previous && *previous == ',')
                return FAIL_AT(&scan, previous, "remove this comma before %c", first);
            depth--;
        } else if (first == ',' || first == ':' || is_keyword(scan.token, length)) {
            continue;
        } else if (is_number_text(scan.token, length)) {
            *(char *)memset(copy + (scan.token - scan.text), ' ', length) = '0';
        } else {
            return refuse_token(&scan);
        }
    }
    return true;
}

static cJSON *build_tree(const scanner *scan, size_t length) {
    char *copy = must(strdup(scan->text));
    cJSON *root = NULL;
    const char *stop = NULL;
    if (check_tokens(*scan, copy))
        root = cJSON_ParseWithLengthOpts(copy, length + 1, &stop, true);
    if (!root && stop)
        (void)FAIL_AT(scan, scan->text + (stop - copy), "%s",
                      *stop ? "syntax error; look for a missing or extra comma, colon or bracket"
                            : "the text ends too early; a bracket is not closed");
    free(copy);
    return root;
}

static void next_key_or_value(scanner *scan) {
    while (next_token(scan) && strchr("[]{},:", *scan->token)) {
    }
}

typedef struct {
    const char *name, *place;
} object_key;

static int compare_keys(const void *left, const void *right) {
    const object_key *a = left, *b = right;
    const int order = strcmp(a->name, b->name);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static bool restore(scanner *scan, cJSON *item);

static bool restore_object(scanner *scan, cJSON *object) {
    const size_t count = (size_t)cJSON_GetArraySize(object);
    object_key *keys = must(calloc(count + 1, sizeof *keys)), *key = keys;
    bool sound = true;
    for (cJSON *member = object->child; sound && member; member = member->next) {
        next_key_or_value(scan);
        *key++ = (object_key){member->string, scan->token};
        sound = restore(scan, member);
    }
    if (sound)
        qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 1; sound && i < count; i++)
        if (strcmp(keys[i - 1].name, keys[i].name) == 0)
            sound = FAIL_AT(scan, keys[i].place, "duplicate key \"%s\"", keys[i].name);
    free(keys);
    const cJSON *name = cJSON_GetObjectItemCaseSensitive(object, "name");
    if (!sound && cJSON_IsString(name))
        message_append(scan->message, " in \"%s\"", name->valuestring);
    return sound;
}

/* Gives the numbers their values, and finds duplicate keys. */
static bool restore(scanner *scan, cJSON *item) {
    if (cJSON_IsObject(item))
        return restore_object(scan, item);
    if (!cJSON_IsArray(item))
        next_key_or_value(scan);
    if (cJSON_IsNumber(item)) {
        item->valuestring = must(strndup(scan->token, (size_t)(scan->token_end - scan->token)));
        item->valuedouble = strtod(item->valuestring, NULL);
        if (item->valuedouble == item->valuedouble) /* a NaN has no `valueint` */
            cJSON_SetNumberHelper(item, item->valuedouble);
    }
    for (cJSON *element = item->child; element; element = element->next)
        if (!restore(scan, element))
            return false;
    return true;
}

/* Whether it is meant as JSON, however faulty: after any comments, a bracket or one value alone. */
static bool starts_as_json(const char *text, size_t length) {
    if (is_wide_text(text, length))
        return true;
    if (memchr(text, '\0', MIN(length, 8)))
        return false;
    scanner scan = {.text = text, .token_end = text};
    while (next_token(&scan) && *scan.token == '#')
        scan.token_end += strcspn(scan.token_end, "\r\n");
    if (*scan.token && strchr("[{/`", *scan.token))
        return true;
    const bool is_value =
        *scan.token == '"' || is_number_text(scan.token, (size_t)(scan.token_end - scan.token));
    return !*scan.token || (is_value && !next_token(&scan));
}

static cJSON *parse(const char *text, size_t length, char *message) {
    scanner scan = {.text = text, .token = text, .token_end = text, .message = message};
    if (strspn(text, " \t\r\n") == length) {
        (void)FAIL(message, "the file is empty");
        return NULL;
    }
    cJSON *root = check_encoding(&scan, length) ? build_tree(&scan, length) : NULL;
    if (root && restore(&scan, root))
        return root;
    cJSON_Delete(root);
    return NULL;
}

/* One byte more than `most` shows that there is more. Stops soon after a NUL, which is no text. */
static char *read_text(FILE *stream, size_t most, size_t *length) {
    enum { FIRST_READ = 1 << 16 };
    char *text = NULL;
    *length = 0;
    for (size_t room = FIRST_READ;; room = MIN(2 * room, most + 1)) {
        text = must(realloc(text, room + 1));
        *length += fread(text + *length, 1, room - *length, stream);
        text[*length] = '\0';
        if (*length < room || *length > most || strlen(text) < *length)
            return text;
    }
}

static cJSON *read_up_to(FILE *stream, size_t most, const char *if_larger, const char *if_foreign,
                         char *message) {
    size_t length, start = 0;
    char *text = read_text(stream, most, &length);
    while (strncmp(text + start, "\xEF\xBB\xBF", 3) == 0) /* a byte-order mark */
        start += 3;
    cJSON *root = NULL;
    if (ferror(stream))
        (void)FAIL(message, "cannot read it: %s", strerror(errno));
    else if (if_foreign && !starts_as_json(text + start, length - start))
        (void)FAIL(message, "%s", if_foreign);
    else if (length > most)
        (void)FAIL(message, "larger than %zu MiB, %s", most >> 20, if_larger);
    else
        root = parse(text + start, length - start, message);
    free(text);
    return root;
}

cJSON *json_read_stream(FILE *stream, const char *if_foreign, char *message) {
    return read_up_to(stream, JSON_MAX_BYTES,
                      "the limit for JSON; keep large tensors in .npy files", if_foreign, message);
}

FILE *open_to_read(const char *path, char *message) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        (void)FAIL(message, "this is a folder, not a file");
        return NULL;
    }
    FILE *stream = fopen(path, "re");
    if (!stream)
        (void)FAIL(message, "cannot open it: %s%s", strerror(errno), advice_on_limit(errno));
    return stream;
}

cJSON *json_read_file(const char *path, char *message) {
    FILE *stream = open_to_read(path, message);
    enum { MEMORY_FOR_A_BYTE = 12 }; /* of text, in its tree and in what is made of that */
    const size_t most = MAX(JSON_MAX_BYTES, allowed_memory_bytes() / MEMORY_FOR_A_BYTE);
    cJSON *root =
        stream ? read_up_to(stream, most, "which is all that fits in memory here once it is parsed",
                            NULL, message)
               : NULL;
    if (stream)
        fclose(stream);
    if (!root)
        fail_in(message, "%s", path);
    return root;
}

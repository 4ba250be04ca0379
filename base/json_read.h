/* JSON as people write it: with a byte-order mark, CRLF, or Python's bare NaN and Infinity.
 * Whatever cannot be read, duplicate keys included, is refused with its line and column. */
#ifndef BASE_JSON_READ_H
#define BASE_JSON_READ_H

#include "base/message.h"

#include <cjson/cJSON.h>

enum { JSON_MAX_BYTES = 64 << 20, JSON_MAX_DEPTH = 64 };

/* Each gives a tree for cJSON_Delete(), or NULL. A number keeps its text in `valuestring`, for
 * readers to whom a double is not exact enough. Only the first names the file in its message,
 * and only it may pass JSON_MAX_BYTES, as far as memory allows.
 * `if_foreign`, unless it is NULL, is the message for a file that does not even start as JSON. */
cJSON *json_read_file(const char *path, char *message);
cJSON *json_read_stream(FILE *stream, const char *if_foreign, char *message);

/* Opens anything but a folder. The message does not name it. */
FILE *open_to_read(const char *path, char *message);

/* Whether all of `text` is a decimal number, a NaN or an infinity. */
bool is_number_text(const char *text, size_t length);

/* How many bytes at the start of `text` are valid UTF-8. */
size_t utf8_length(const char *text, size_t length);

#endif

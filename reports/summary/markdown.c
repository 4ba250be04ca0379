/* GitHub's and GitLab's Markdown, with its tables padded so that it also reads well in a terminal.
 * No line starts with a user's text, so only what is special inside a line needs escaping. */
#include "reports/summary/document.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_PADDING = 48, MOST_ROWS = 50, MOST_COLUMNS = 20 };

static bool needs_backslash(const char *start, const char *at) {
    const bool in_word = at > start && isalnum((unsigned char)at[-1]);
    switch (*at) {
    case '_':
        return !in_word || !isalnum((unsigned char)at[1]);
    case '#':
        return !in_word;
    case ':': /* these two would make a link of an address */
        return at[1] == '/';
    case '.':
        return at - start >= 3 && strncasecmp(at - 3, "www", 3) == 0;
    default:
        return strchr("\\`*[]|~$", *at);
    }
}

static const char *escape(pool *memory, const char *text) {
    char *clean = printable_copy(text);
    growing_text escaped;
    FILE *stream = text_begin(&escaped);
    for (const char *at = clean; *at; at++) {
        const bool is_escaped = needs_backslash(clean, at);
        if (strchr("<>&", *at))
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", stream);
        else
            fprintf(stream, "%s%c", is_escaped ? "\\" : "",
                    isspace((unsigned char)*at) ? ' ' : *at);
        /* Mentions and issue numbers are looked for after escapes are undone. */
        if ((*at == '@' || (*at == '#' && is_escaped)) && isalnum((unsigned char)at[1]))
            fputs("<!-- -->", stream);
    }
    free(clean);
    return pool_keep(memory, text_end(&escaped));
}

static const char *spell_cell(pool *memory, const cell *item, bool is_bold) {
    const char *text = has_text(item->text) ? escape(memory, item->text) : "";
    if (is_bold && *text)
        text = pool_text(memory, "**%s**", text);
    return has_text(item->detail) ? pool_text(memory, "%s (%s)", text, escape(memory, item->detail))
                                  : text;
}

static int count_characters(const char *text) {
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

static void write_rule(FILE *stream, const table *grid, const int *widths) {
    for (size_t column = 0; column < grid->width; column++) {
        for (int i = 0; widths[column] && i < widths[column] + 2; i++)
            fputc(i ? '-' : '|', stream);
        if (widths[column])
            fputc(column < grid->text_columns ? '-' : ':', stream);
    }
    fputs("|\n", stream);
}

/* Its first columns. */
static table narrowed(const table *grid, pool *memory) {
    table narrow = *grid;
    narrow.width = MIN(grid->width, MOST_COLUMNS);
    narrow.count = grid->count / grid->width * narrow.width;
    narrow.cells = pool_array(memory, narrow.count, sizeof(cell));
    for (size_t i = 0; i < narrow.count; i++)
        narrow.cells[i] = grid->cells[i / narrow.width * grid->width + i % narrow.width];
    return narrow;
}

static void write_table(FILE *stream, const table *whole, pool *memory) {
    if (whole->count <= whole->width)
        return;
    const table narrow = narrowed(whole, memory), *grid = &narrow;
    const size_t count = MIN(grid->count, (1 + MOST_ROWS) * grid->width);
    const char **texts = pool_array(memory, count, sizeof *texts);
    int *widths = pool_array(memory, grid->width, sizeof *widths); /* 0: left out */
    for (size_t i = 0; i < count; i++) {
        const size_t column = i % grid->width;
        texts[i] = spell_cell(memory, &grid->cells[i], grid->cells[i].mood == TONE_BAD);
        if (i == column ? table_uses_column(grid, column, false) : widths[column] > 0)
            widths[column] =
                MAX(MAX(widths[column], 3), MIN(count_characters(texts[i]), MOST_PADDING));
    }
    fputc('\n', stream);
    for (size_t i = 0; i < count; i++) {
        const size_t column = i % grid->width;
        const int padding = MAX(0, widths[column] - count_characters(texts[i]));
        const int before = column < grid->text_columns ? 0 : padding;
        if (widths[column])
            fprintf(stream, "| %*s%s%*s ", before, "", texts[i], padding - before, "");
        if (column + 1 == grid->width)
            fputs("|\n", stream);
        if (i + 1 == grid->width)
            write_rule(stream, grid, widths);
    }
    if (count < grid->count)
        fprintf(stream, "\nAnd %zu more, which --html lists.\n",
                (grid->count - count) / grid->width);
    if (grid->width < whole->width)
        fprintf(stream, "\nAnd %zu more columns, which --html has.\n", whole->width - grid->width);
}

/* Between fences that are longer than any run of backticks inside. */
static void write_code(FILE *stream, const char *text, pool *memory) {
    size_t length = 3;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = MAX(length, strspn(at, "`") + 1);
    const char *fence = memset(pool_array(memory, length, 1), '`', length);
    fprintf(stream, "\n%stext\n", fence);
    write_indented(stream, text, 0);
    fprintf(stream, "\n%s\n", fence);
}

static void write_block(FILE *stream, const block *part, pool *memory) {
    const char *text = part->text ? escape(memory, part->text) : "";
    switch (part->kind) {
    case BLOCK_SECTION:
        fprintf(stream, "\n## %s\n", text);
        break;
    case BLOCK_HEADING:
    case BLOCK_PANEL:
        fprintf(stream, "\n### %s\n", text);
        break;
    case BLOCK_PARAGRAPH:
    case BLOCK_LISTING:
        fprintf(stream, "\n%s\n", text);
        if (has_text(part->body))
            write_code(stream, part->body, memory);
        break;
    case BLOCK_NOTE:
        fprintf(stream, "%s- %s\n", part[-1].kind == BLOCK_NOTE ? "" : "\n", text);
        break;
    case BLOCK_TABLE:
        write_table(stream, part->grid, memory);
        break;
    case BLOCK_FOLD:
        fputs("\n<details><summary>", stream);
        write_xml(stream, part->text);
        fputs("</summary>\n", stream);
        break;
    case BLOCK_FOLD_END:
        fputs("\n</details>\n", stream);
        break;
    case BLOCK_FIGURE:
    case BLOCK_PANEL_END:
        break;
    }
}

void document_write_markdown(FILE *stream, const document *page) {
    pool *memory = page->memory;
    fprintf(stream, "# %s\n\n%s\n", page->title, escape(memory, page->subtitle));
    for (size_t i = 0; i < page->headline_count; i++)
        fprintf(stream, "%s- %s: %s\n", i ? "" : "\n", page->headlines[i].topic,
                spell_cell(memory, &page->headlines[i].answer, true));
    for (size_t i = 0; i < page->block_count; i++)
        write_block(stream, &page->blocks[i], memory);
}

/* What a report says, apart from how HTML or Markdown spells it. Every text is plain, and escaped
 * by the writer; only a `figure` is markup, which Markdown leaves out. Any text may be NULL. */
#ifndef REPORTS_SUMMARY_DOCUMENT_H
#define REPORTS_SUMMARY_DOCUMENT_H

#include "reports/summary/numbering.h"
#include "reports/summary/pool.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum { TONE_PLAIN, TONE_QUIET, TONE_GOOD, TONE_DOUBTFUL, TONE_BAD } tone;

typedef struct {
    const char *text, *detail; /* the second in small print */
    const char *tooltip, *figure;
    const char *link; /* the id of a section or a panel */
    tone mood;
    int heat; /* a shade of the heat map, from 1 */
} cell;

typedef struct {
    cell *cells; /* row after row, starting with the heads */
    size_t count, width;
    size_t text_columns;  /* the first ones, which align left */
    const char *style;    /* a class in page.css */
    numbering plain_rows; /* that table_add_distinct() has added */
} table;

typedef enum {
    BLOCK_SECTION,
    BLOCK_HEADING,
    BLOCK_PARAGRAPH,
    BLOCK_NOTE,    /* an item of a list */
    BLOCK_LISTING, /* a title, and lines of output */
    BLOCK_TABLE,
    BLOCK_FIGURE,
    BLOCK_FOLD, /* holds the blocks up to BLOCK_FOLD_END, which a click shows */
    BLOCK_FOLD_END,
    BLOCK_PANEL, /* the same up to BLOCK_PANEL_END, shown if a link leads to it or it is `open` */
    BLOCK_PANEL_END,
} block_kind;

typedef struct {
    block_kind kind;
    const char *text, *id, *body;
    tone mood;
    bool open;
    table *grid;
} block;

/* The answer to one question, at the top of the report. */
typedef struct {
    const char *topic;
    cell answer;
} headline;

typedef struct {
    bool is_brief; /* for a pull request: long lists are cut short */
    const char *title, *subtitle;
    size_t legend_count; /* of the subjects that a legend can hide */
    headline *headlines;
    block *blocks;
    size_t headline_count, block_count, listing_count;
    pool *memory;
} document;

#define ADD_BLOCK(page, ...) document_add(page, (block){.kind = __VA_ARGS__})
#define ADD_CELL(grid, ...) table_add(grid, (cell){.text = __VA_ARGS__})
#define SAY(page, ...) pool_text((page)->memory, __VA_ARGS__)

void document_add(document *page, block added);
void document_add_headline(document *page, const char *topic, cell answer);
table *document_add_table(document *page, const char *style, size_t width, size_t text_columns);
void document_free(document *page);

typedef void document_writer(FILE *stream, const document *page);
document_writer document_write_html, document_write_markdown;

void table_add(table *grid, cell added);
/* Adds a row of plain texts, unless the table has it already. */
void table_add_distinct(table *grid, const char *const *texts);
/* Whether any row but the heads has text in it, or a figure if those count. */
bool table_uses_column(const table *grid, size_t column, bool with_figures);

static inline bool has_text(const char *text) {
    return text && *text;
}

#endif

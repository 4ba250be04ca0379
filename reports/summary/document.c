#include "reports/summary/document.h"

#include "base/list.h"

void document_add(document *page, block added) {
    LIST_APPEND(page->blocks, page->block_count) = added;
    page->listing_count += added.kind == BLOCK_LISTING;
}

void document_add_headline(document *page, const char *topic, cell answer) {
    LIST_APPEND(page->headlines, page->headline_count) = (headline){topic, answer};
}

table *document_add_table(document *page, const char *style, size_t width, size_t text_columns) {
    table *grid = pool_array(page->memory, 1, sizeof *grid);
    *grid = (table){.width = width, .text_columns = text_columns, .style = style};
    ADD_BLOCK(page, BLOCK_TABLE, .grid = grid);
    return grid;
}

void document_free(document *page) {
    for (size_t i = 0; i < page->block_count; i++)
        if (page->blocks[i].grid) {
            free(page->blocks[i].grid->cells);
            numbering_free(&page->blocks[i].grid->plain_rows);
        }
    free(page->blocks);
    free(page->headlines);
}

void table_add(table *grid, cell added) {
    LIST_APPEND(grid->cells, grid->count) = added;
}

void table_add_distinct(table *grid, const char *const *texts) {
    if (!is_new_key(&grid->plain_rows, (text_key){texts, grid->width}))
        return;
    for (size_t column = 0; column < grid->width; column++)
        ADD_CELL(grid, texts[column]);
}

bool table_uses_column(const table *grid, size_t column, bool with_figures) {
    for (size_t i = grid->width + column; i < grid->count; i += grid->width)
        if (has_text(grid->cells[i].text) || (with_figures && grid->cells[i].figure))
            return true;
    return false;
}

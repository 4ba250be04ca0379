/* Which core has read or written which bytes of a memory since the cores last synchronised. The
 * simulator runs cores one after another, so a race would otherwise always go the same way. */
#ifndef XPU_LEDGER_H
#define XPU_LEDGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One core's use of one 64-byte line, a bit for each byte. */
typedef struct {
    uint64_t read, written;
    size_t line;
    uint32_t core;
    uint32_t next; /* like `heads`: an entry's index plus 1, or 0 */
} xpu_ledger_entry;

/* Starts as all zeros. */
typedef struct {
    uint32_t *heads;
    size_t line_count;
    xpu_ledger_entry *entries;
    size_t entry_count, entry_capacity;
} xpu_ledger;

/* The bytes, if any, on which an access races with an earlier one. */
typedef struct {
    uint64_t mask;
    uint32_t core;
    bool was_write;
} xpu_race;

/* Forgets every access, and makes room for a memory of `bytes`. False if the host has none. */
bool xpu_ledger_reset(xpu_ledger *ledger, size_t bytes);
void xpu_ledger_clear(xpu_ledger *ledger);
void xpu_ledger_free(xpu_ledger *ledger);

/* Enters an access to the `mask` bytes of a line. False if the host has no memory for it. */
bool xpu_ledger_enter(xpu_ledger *ledger, uint32_t core, size_t line, uint64_t mask, bool is_write,
                      xpu_race *race);

#endif

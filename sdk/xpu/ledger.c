#include "ledger.h"

#include <segsum/sdk/xpu.h>
#include <stdlib.h>

void xpu_ledger_clear(xpu_ledger *ledger) {
    for (size_t i = 0; i < ledger->entry_count; i++)
        ledger->heads[ledger->entries[i].line] = 0;
    ledger->entry_count = 0;
}

bool xpu_ledger_reset(xpu_ledger *ledger, size_t bytes) {
    xpu_ledger_clear(ledger);
    const size_t line_count = bytes / SEGSUM_XPU_VECTOR_BYTES + 1;
    if (line_count > ledger->line_count) {
        free(ledger->heads);
        ledger->heads = calloc(line_count, sizeof *ledger->heads);
        ledger->line_count = ledger->heads ? line_count : 0;
    }
    return ledger->heads != NULL;
}

void xpu_ledger_free(xpu_ledger *ledger) {
    free(ledger->heads);
    free(ledger->entries);
}

static xpu_ledger_entry *append(xpu_ledger *ledger, uint32_t core, size_t line) {
    if (ledger->entry_count == ledger->entry_capacity) {
        const size_t capacity = 2 * ledger->entry_capacity + 1;
        void *grown = capacity > UINT32_MAX
                          ? NULL
                          : realloc(ledger->entries, capacity * sizeof *ledger->entries);
        if (!grown)
            return NULL;
        ledger->entries = grown;
        ledger->entry_capacity = capacity;
    }
    xpu_ledger_entry *entry = &ledger->entries[ledger->entry_count++];
    *entry = (xpu_ledger_entry){.line = line, .core = core, .next = ledger->heads[line]};
    ledger->heads[line] = (uint32_t)ledger->entry_count;
    return entry;
}

bool xpu_ledger_enter(xpu_ledger *ledger, uint32_t core, size_t line, uint64_t mask, bool is_write,
                      xpu_race *race) {
    xpu_ledger_entry *own = NULL;
    uint64_t read_once = 0, read_twice = 0;
    race->mask = 0;
    for (uint32_t link = ledger->heads[line]; link; link = ledger->entries[link - 1].next) {
        xpu_ledger_entry *entry = &ledger->entries[link - 1];
        if (entry->core == core) {
            own = entry;
            continue;
        }
        const uint64_t written = entry->written & mask;
        const uint64_t clash = written || !is_write ? written : entry->read & mask;
        if (clash) {
            *race = (xpu_race){clash, entry->core, written != 0};
            return true;
        }
        read_twice |= read_once & entry->read;
        read_once |= entry->read;
    }
    /* Any later writer races with one of two readers, so more would only lengthen the chain. */
    if (!is_write && !(mask & ~read_twice))
        return true;
    if (!own && !(own = append(ledger, core, line)))
        return false;
    *(is_write ? &own->written : &own->read) |= mask;
    return true;
}

/* The failures and slowdowns that policy files let through, and their entries that no longer apply.
 */
#include "reports/summary/sections.h"

/* A comment on a pull request has no room for hundreds. */
enum { BRIEF_USES = 20 };

static bool same_entry(const policy_entry *first, const policy_entry *second) {
    return first->kind == second->kind && same_text(first->pattern, second->pattern) &&
           same_text(first->dtype, second->dtype);
}

/* Once for all files, and not if another shard or machine has used it. */
static bool is_worth_calling_stale(const result_set *results, const policy_entry *known) {
    for (size_t i = 0; i < results->policy_count && known->is_stale; i++) {
        const policy_entry *other = &results->policies[i];
        if (same_entry(known, other) &&
            (other->use_count > 0 || (other < known && other->is_stale)))
            return false;
    }
    return known->is_stale;
}

static const char *list_uses(document *page, const policy_entry *known) {
    const char *list = "";
    const size_t shown =
        page->is_brief && known->use_count > BRIEF_USES ? BRIEF_USES : known->use_count;
    for (size_t i = 0; i < shown; i++)
        list = pool_join(page->memory, list, ", ", known->uses[i]);
    return shown < known->use_count ? SAY(page, "%s and %zu more", list, known->use_count - shown)
                                    : list;
}

static const char *describe_entry(document *page, const policy_entry *known) {
    const char *amount = known->kind == RULE_MARGIN ? SAY(page, "a margin of %g%%", known->amount)
                         : known->kind == RULE_ACCEPTED ? SAY(page, "accepts %g×", known->amount)
                                                        : "";
    return pool_join(page->memory, known->dtype, ", ", amount);
}

void add_policies(document *page, const summary *all) {
    const result_set *results = all->merged.results;
    table *grid = NULL;
    size_t use_counts[RULE_KIND_COUNT] = {0};
    for (size_t i = 0; i < results->policy_count; i++) {
        const policy_entry *known = &results->policies[i];
        if (known->use_count == 0 && !is_worth_calling_stale(results, known))
            continue;
        if (!grid) {
            ADD_BLOCK(page, BLOCK_SECTION, "Policy", .id = "known");
            grid = document_add_table(page, "prose", 4, 4);
            table_add_distinct(grid, (const char *[]){"Entry", "Reason", "Machine", "Applied to"});
        }
        use_counts[known->kind] += known->use_count;
        ADD_CELL(grid, known->pattern, describe_entry(page, known));
        ADD_CELL(grid, known->reason);
        ADD_CELL(grid, known->file->machine);
        ADD_CELL(grid, known->use_count ? list_uses(page, known) : "nothing: it no longer applies",
                 .mood = TONE_DOUBTFUL);
    }
    if (use_counts[RULE_KNOWN_FAILURE] > 0)
        document_add_headline(page, "Known failures",
                              (cell){SAY(page, "%zu let through", use_counts[RULE_KNOWN_FAILURE]),
                                     "counted as skipped", .link = "known", .mood = TONE_DOUBTFUL});
    if (use_counts[RULE_ACCEPTED] > 0)
        document_add_headline(
            page, "Accepted slowdowns",
            (cell){show_count(page->memory, use_counts[RULE_ACCEPTED], "workload"),
                   "allowed more time", .link = "known", .mood = TONE_DOUBTFUL});
}

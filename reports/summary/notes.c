/* What could mislead a reader of the rest: gaps, repeats, and results that are not alike. */
#include "reports/summary/sections.h"

#include "reports/bench_results.h"

#include <inttypes.h>
#include <math.h>

static void add_note(document *page, const char *text) {
    if (page->block_count == 0)
        ADD_BLOCK(page, BLOCK_SECTION, "Read first", .id = "notes");
    ADD_BLOCK(page, BLOCK_NOTE, text);
}

/* Whether they could be shards of one run, were they from one machine. */
static bool same_plan(const result_file *first, const result_file *second) {
    bool same = first->kind == second->kind && first->shard_count == second->shard_count &&
                first->cold == second->cold && first->impl_count == second->impl_count;
    for (size_t i = 0; same && i < first->impl_count; i++)
        same = same_text(first->impls[i].name, second->impls[i].name) &&
               same_text(first->impls[i].options, second->impls[i].options);
    return same;
}

static bool same_run(const result_file *first, const result_file *second) {
    return same_plan(first, second) && same_text(first->machine, second->machine);
}

/* The lowest index above `after` among the shards of the file's run, or one past their count. */
static int64_t next_shard(const result_set *results, const result_file *file, int64_t after) {
    int64_t next = file->shard_count + 1;
    for (size_t i = 0; i < results->file_count; i++) {
        const result_file *other = results->files[i];
        if (same_run(file, other) && other->shard_index > after && other->shard_index < next)
            next = other->shard_index;
    }
    return next;
}

/* Such as "2, 5–8". */
static const char *missing_shards(pool *memory, const result_set *results,
                                  const result_file *file) {
    const char *list = "";
    for (int64_t present = 0, next; present < file->shard_count; present = next) {
        next = next_shard(results, file, present);
        if (next > present + 1)
            list = pool_join(memory, list, ", ", pool_text(memory, "%" PRId64, present + 1));
        if (next > present + 2)
            list = pool_text(memory, "%s–%" PRId64, list, next - 1);
    }
    return list;
}

static bool lacks_a_shard(const summary *all, result_kind kind) {
    const result_set *results = all->merged.results;
    pool scratch = {0};
    bool lacks = false;
    for (size_t i = 0; !lacks && i < results->file_count; i++)
        lacks = results->files[i]->kind == kind &&
                *missing_shards(&scratch, results, results->files[i]);
    pool_free(&scratch);
    return lacks;
}

const char *why_incomplete(const summary *all, result_kind kind) {
    const result_set *results = all->merged.results;
    for (size_t i = 0; i < results->file_count; i++)
        if (results->files[i]->kind == kind && *results->files[i]->incomplete)
            return "a run ended early";
    return lacks_a_shard(all, kind) ? "a shard is missing" : "";
}

static void note_early_ends(document *page, const result_set *results) {
    for (size_t i = 0; i < results->file_count; i++) {
        const result_file *file = results->files[i];
        if (*file->incomplete)
            add_note(page, SAY(page, "Incomplete: the %s run of %s ended early: %s.",
                               kind_names[file->kind], file->path, file->incomplete));
    }
}

static void note_missing_shards(document *page, const result_set *results) {
    for (size_t i = 0; i < results->file_count; i++) {
        const result_file *file = results->files[i];
        bool is_first = true, is_spread = false;
        for (size_t other = 0; other < results->file_count; other++) {
            const result_file *peer = results->files[other];
            is_first &= other >= i || !same_run(file, peer);
            is_spread |= same_plan(file, peer) && !same_run(file, peer) &&
                         next_shard(results, file, peer->shard_index - 1) != peer->shard_index;
        }
        const char *missing = is_first ? missing_shards(page->memory, results, file) : "";
        if (!*missing)
            continue;
        add_note(
            page,
            SAY(page, "Missing shard: the %s run of %s on %s lacks %s of %" PRId64 ".%s",
                kind_names[file->kind], file->path, file->machine, missing, file->shard_count,
                is_spread ? " Shards merge only if their machines have one label (--label)." : ""));
    }
}

/* A skip that another run made up for is no repeat. Nor is `core`, which is in every check file. */
static bool is_worth_noting(const entry *found) {
    if (!found->repeated)
        return false;
    if (found->repeated->status != found->row->status)
        return found->repeated->status != OUTCOME_SKIP;
    return !same_text(found->row->impl.name, "core");
}

static void note_repeats(document *page, const result_group *group) {
    const entry *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++)
        if (is_worth_noting(&group->entries[i]) && count++ == 0)
            example = &group->entries[i];
    if (example)
        add_note(page, SAY(page,
                           "Repeated rows: %s, such as that of %s for %s, in both %s and %s. The "
                           "worst outcome counts, and then the newest.",
                           show_count(page->memory, count,
                                      SAY(page, "%s result", kind_names[example->row->file->kind])),
                           example->by->title, describe_case(page, example->row),
                           example->repeated->file->path, example->row->file->path));
}

typedef const char *file_field(const result_file *file);

static const char *commit_of(const result_file *file) {
    return file->commit;
}

static const char *cpu_of(const result_file *file) {
    return file->cpu;
}

static const char *cpu_model_of(const result_file *file) {
    return file->cpu_in_full;
}

/* A file that does not say is no sign of another CPU. */
static bool all_name_models(const result_set *results, const char *machine) {
    for (size_t i = 0; i < results->file_count; i++)
        if (same_text(results->files[i]->machine, machine) &&
            same_text(results->files[i]->cpu, results->files[i]->cpu_in_full))
            return false;
    return true;
}

/* Each value with a file that has it, or "" if they agree. A NULL machine means any. */
static const char *list_differences(document *page, const result_set *results, const char *machine,
                                    file_field *field) {
    const char **seen = pool_array(page->memory, results->file_count, sizeof *seen), *list = "";
    size_t count = 0;
    for (size_t i = 0; i < results->file_count; i++) {
        const result_file *file = results->files[i];
        size_t at = 0;
        while (at < count && !same_text(seen[at], field(file)))
            at++;
        if (at < count || !*field(file) || (machine && !same_text(file->machine, machine)))
            continue;
        seen[count++] = field(file);
        list = pool_join(page->memory, list, ", ", SAY(page, "%s (%s)", field(file), file->path));
    }
    return count > 1 ? list : "";
}

static void note_different_sources(document *page, const result_set *results) {
    const char *commits = list_differences(page, results, NULL, commit_of);
    if (*commits)
        add_note(page, SAY(page, "Different commits of segsum made these results: %s.", commits));
    for (size_t i = 0; i < results->file_count; i++) {
        const char *machine = results->files[i]->machine;
        if (!is_first_of_machine(results, i))
            continue;
        const char *cpus = list_differences(
            page, results, machine, all_name_models(results, machine) ? cpu_model_of : cpu_of);
        if (*cpus)
            add_note(page, SAY(page, "Different CPUs share the label %s: %s.", machine, cpus));
    }
}

static const char *list_sizes(document *page, const workload *load, const subject *by) {
    const char *list = "";
    for (size_t i = 0; i < load->count; i++)
        if (load->entries[i].by == by)
            list = pool_join(page->memory, list, ", ",
                             show_size(page->memory, load->entries[i].row->size));
    return list;
}

/* An entry at a size that `*without`, which ran the workload, lacks. */
static const entry *find_unshared_size(const workload *load, const subject **without) {
    const entry *end = load->entries + load->count;
    for (const entry *other = load->entries; other < end; other++) {
        if (other > load->entries && other->by == other[-1].by)
            continue;
        *without = other->by;
        for (const entry *own = load->entries; own < end; own++)
            if (!workload_find(load, *without, own->row->size))
                return own;
    }
    return NULL;
}

static void note_different_sizes(document *page, const timings *times) {
    const char *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < times->workload_count; i++) {
        const workload *load = &times->workloads[i];
        const subject *without;
        const entry *found = find_unshared_size(load, &without);
        if (found && count++ == 0)
            example = SAY(page, "%s was timed at %s by %s, but at %s by %s", found->row->case_name,
                          list_sizes(page, load, found->by), found->by->title,
                          list_sizes(page, load, without), without->title);
    }
    if (example)
        add_note(page, SAY(page, "Different sizes in %s: %s. Only equal sizes are compared.",
                           show_count(page->memory, count, "workload"), example));
}

static void note_suspect_times(document *page, const result_group *bench) {
    const entry *highest = NULL;
    size_t count = 0;
    for (const entry *found = bench->entries; found < bench->entries + bench->count; found++) {
        if (!(found->row->fraction_of_limit > HIGHEST_CREDIBLE_FRACTION))
            continue;
        if (count++ == 0 || found->row->fraction_of_limit > highest->row->fraction_of_limit)
            highest = found;
    }
    if (highest)
        add_note(page, SAY(page,
                           "Above the limit: %s, up to %s for %s by %s. The probe is weak there, "
                           "or work was skipped.",
                           show_count(page->memory, count, "result"),
                           show_percent(page->memory, highest->row->fraction_of_limit),
                           describe_case(page, highest->row), highest->by->title));
}

/* One note for each text, with the first row that has it. */
static void note_row_warnings(document *page, const result_group *group) {
    const entry *end = group->entries + group->count;
    bool *is_noted = pool_array(page->memory, group->count, sizeof *is_noted);
    for (const entry *first = group->entries; first < end; first++) {
        const result_row *row = first->row;
        const bool is_told = row->fraction_of_limit > HIGHEST_CREDIBLE_FRACTION &&
                             same_text(row->warning, describe_doubts(DOUBT_ABOVE_LIMIT).text);
        if (!*row->warning || is_told || is_noted[first - group->entries])
            continue;
        size_t count = 0;
        for (const entry *other = first; other < end; other++)
            if (same_text(other->row->warning, row->warning))
                is_noted[other - group->entries] = true, count++;
        add_note(page, SAY(page, "Warning on %s, such as %s by %s: %s.",
                           show_count(page->memory, count, "result"), describe_case(page, row),
                           first->by->title, row->warning));
    }
}

static void note_file_warnings(document *page, const result_set *results) {
    for (size_t i = 0; i < results->file_count; i++)
        for (const char **warning = results->files[i]->warnings; *warning; warning++)
            add_note(page, SAY(page, "Warning in %s: %s.", results->files[i]->path, *warning));
}

void add_notes(document *page, const summary *all) {
    note_early_ends(page, all->merged.results);
    note_missing_shards(page, all->merged.results);
    for (result_kind kind = 0; kind < KIND_COUNT; kind++)
        note_repeats(page, &all->merged.of[kind]);
    note_different_sources(page, all->merged.results);
    note_different_sizes(page, &all->merged.measured);
    note_suspect_times(page, &all->merged.of[KIND_BENCH]);
    for (result_kind kind = 0; kind < KIND_COUNT; kind++)
        note_row_warnings(page, &all->merged.of[kind]);
    note_file_warnings(page, all->merged.results);
}

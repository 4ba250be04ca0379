#include "reports/summary/shards.h"

#include "reports/summary/numbering.h"

#include <inttypes.h>

/* Files of one plan could be shards of one run, and are if they come from one machine. */
typedef struct {
    const result_file *file;
    size_t position, plan, run;
} shard_file;

static shard_file place_file(const result_file *file, numbering *plans, numbering *runs,
                             pool *memory) {
    const char **texts = pool_array(memory, 2 * file->impl_count + 2, sizeof *texts);
    size_t count = 0;
    texts[count++] = pool_text(memory, "%d %d %" PRId64, file->kind, file->cold, file->shard_count);
    for (size_t i = 0; i < file->impl_count; i++) {
        texts[count++] = file->impls[i].name;
        texts[count++] = file->impls[i].options;
    }
    texts[count] = file->machine;
    return (shard_file){file, .plan = number_of(plans, (text_key){texts, count}),
                        .run = number_of(runs, (text_key){texts, count + 1})};
}

static int compare_shards(const void *left, const void *right) {
    const shard_file *a = left, *b = right;
    if (a->run != b->run)
        return a->run < b->run ? -1 : 1;
    return COMPARE(a->file->shard_index, b->file->shard_index);
}

/* Takes the files of one run, sorted, and how many different shards of their plan there are. */
static shard_gap find_gap(const shard_file *files, size_t count, size_t count_in_plan,
                          pool *memory) {
    const char **ranges = pool_array(memory, count + 1, sizeof *ranges);
    const shard_file *first = files;
    size_t range_count = 0, present_count = 0;
    int64_t last = 0;
    for (size_t i = 0; i <= count; i++) {
        const int64_t next = i < count ? files[i].file->shard_index : files->file->shard_count + 1;
        if (next == last + 2)
            ranges[range_count++] = pool_text(memory, "%" PRId64, last + 1);
        else if (next > last + 2)
            ranges[range_count++] = pool_text(memory, "%" PRId64 "–%" PRId64, last + 1, next - 1);
        present_count += i < count && next > last;
        if (i < count && files[i].position < first->position)
            first = &files[i];
        last = next;
    }
    return (shard_gap){first->file, pool_list(memory, ranges, range_count),
                       present_count < count_in_plan};
}

gap_list find_missing_shards(const result_set *results, pool *memory) {
    const size_t count = results->file_count;
    shard_file *files = pool_array(memory, count, sizeof *files);
    size_t *counts_in_plan = pool_array(memory, count, sizeof *counts_in_plan);
    numbering plans = {0}, runs = {0}, shards = {0};
    for (size_t i = 0; i < count; i++) {
        files[i] = place_file(results->files[i], &plans, &runs, memory);
        files[i].position = i;
        const char *shard =
            pool_text(memory, "%zu %" PRId64, files[i].plan, files[i].file->shard_index);
        counts_in_plan[files[i].plan] += is_new_key(&shards, KEY(shard));
    }
    qsort(files, count, sizeof *files, compare_shards);

    shard_gap *gaps = pool_array(memory, runs.count, sizeof *gaps);
    size_t gap_count = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && files[end].run == files[start].run)
            end++;
        gaps[gap_count] =
            find_gap(files + start, end - start, counts_in_plan[files[start].plan], memory);
        gap_count += *gaps[gap_count].missing != '\0';
    }
    numbering_free(&plans);
    numbering_free(&runs);
    numbering_free(&shards);
    return (gap_list){gaps, gap_count};
}

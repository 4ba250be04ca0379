/* Unknown keys are ignored and most known ones may be missing, but one that holds the wrong thing
 * refuses the file: a report that guessed could show a failure as a pass. */
#include "reports/summary/results.h"

#include "base/json_fields.h"
#include "base/list.h"
#include "reports/run_context.h"
#include "reports/summary/run_name.h"
#include "reports/summary/units.h"

#include <math.h>

const char *const kind_names[] = {"check", "bench", "gate"};
const char *const outcome_names[] = {"skip",  "pass", "inconclusive", "regression",
                                     "error", "fail", "timeout",      "crash"};

static const double LARGEST_NUMBER = 1e18; /* fits an int64_t, and products of a few stay finite */

/* Keeps the first fault, so that a run of keys needs one test, at its end. */
typedef struct {
    result_set *results;
    pool *memory;
    result_file *file;
    char *message;
    bool failed;
    rule_kind rule; /* of the policy's list that is being read */
} reader;

#define REFUSE(in, ...) ((in)->failed = (in)->failed || !FAIL((in)->message, __VA_ARGS__))

/* In a result file, null is as good as a missing key. */
static const cJSON *given(const cJSON *object, const char *key) {
    return cJSON_IsNull(member(object, key)) ? NULL : member(object, key);
}

static const cJSON *of_kind(reader *in, const cJSON *item, json_kind kind) {
    in->failed = in->failed || !check_kind(item, kind, in->message);
    return in->failed ? NULL : item;
}

static const cJSON *object_at(reader *in, const cJSON *object, const char *key) {
    return of_kind(in, given(object, key), JSON_OBJECT);
}

static const cJSON *list_at(reader *in, const cJSON *object, const char *key) {
    return of_kind(in, given(object, key), JSON_ARRAY);
}

static bool flag_at(reader *in, const cJSON *object, const char *key) {
    return cJSON_IsTrue(of_kind(in, given(object, key), JSON_FLAG));
}

static const char *text_or(reader *in, const cJSON *object, const char *key, const char *absent) {
    const cJSON *item = of_kind(in, given(object, key), JSON_TEXT);
    return item && *item->valuestring ? pool_text(in->memory, "%s", item->valuestring) : absent;
}

static const char *text_at(reader *in, const cJSON *object, const char *key) {
    return text_or(in, object, key, "");
}

static const char *required_text(reader *in, const cJSON *object, const char *key) {
    const char *text = text_at(in, object, key);
    if (!*text)
        REFUSE(in, "\"%s\" is missing", key);
    return text;
}

static const char **texts_at(reader *in, const cJSON *object, const char *key) {
    const cJSON *list = list_at(in, object, key), *item;
    const char **texts = pool_array(in->memory, (size_t)cJSON_GetArraySize(list), sizeof *texts);
    size_t count = 0;
    cJSON_ArrayForEach(item, list) {
        if (cJSON_IsString(item))
            texts[count++] = pool_text(in->memory, "%s", item->valuestring);
        else
            REFUSE(in, "\"%s\" must be a list of texts", key);
    }
    return texts;
}

static double number_or(reader *in, const cJSON *object, const char *key, double absent) {
    const cJSON *item = of_kind(in, given(object, key), JSON_NUMBER);
    if (!item || !isfinite(item->valuedouble))
        return absent;
    if (item->valuedouble >= 0 && item->valuedouble <= LARGEST_NUMBER)
        return item->valuedouble;
    REFUSE(in, "\"%s\" is %s, outside 0 to %g", key, item->valuestring, LARGEST_NUMBER);
    return absent;
}

static double number_at(reader *in, const cJSON *object, const char *key) {
    return number_or(in, object, key, NAN);
}

static outcome outcome_at(reader *in, const cJSON *object, const char *key) {
    const bool of_gate = in->file->kind == KIND_GATE;
    const char *name = required_text(in, object, key);
    for (outcome known = 0; known < OUTCOME_COUNT; known++) {
        const bool is_gates = known >= OUTCOME_INCONCLUSIVE && known <= OUTCOME_ERROR;
        if (same_text(name, outcome_names[known]) && (known == OUTCOME_PASS || is_gates == of_gate))
            return known;
    }
    REFUSE(in, "\"%s\" is \"%s\", not %s", key, name,
           of_gate ? "pass, inconclusive, regression or error"
                   : "pass, fail, crash, timeout or skip");
    return OUTCOME_ERROR;
}

typedef void object_reader(reader *in, const cJSON *object);

static void read_each(reader *in, const cJSON *parent, const char *key, object_reader *read) {
    const cJSON *list = list_at(in, parent, key);
    size_t position = 0;
    for (const cJSON *item = list ? list->child : NULL; item && !in->failed; item = item->next) {
        if (of_kind(in, item, JSON_OBJECT))
            read(in, item);
        if (in->failed)
            fail_in(in->message, "%s[%zu]", key, position);
        position++;
    }
}

static const char *joined_at(reader *in, const cJSON *object, const char *key) {
    const char *list = "";
    for (const char **item = texts_at(in, object, key); *item; item++)
        list = pool_join(in->memory, list, ", ", *item);
    return list;
}

/* A simulator states it in its configuration, as in "model=2, median error 12%". */
static double model_error_in(const char *configuration) {
    static const char phrase[] = "median error ";
    const char *found = strstr(configuration, phrase);
    if (!found)
        return NAN;
    char *end;
    const double percent = strtod(found + strlen(phrase), &end);
    const bool is_sound = end > found + strlen(phrase) && *end == '%';
    return is_sound && percent >= 0 && percent <= LARGEST_NUMBER ? percent / 100 : NAN;
}

static impl_facts facts_in(reader *in, const cJSON *object) {
    impl_facts facts = {
        .name = text_at(in, object, "impl"),
        .device = text_at(in, object, "device"),
        .driver = text_at(in, object, "driver"),
        .configuration = text_at(in, object, "configuration"),
        .clock = text_at(in, object, "clock"),
        .binding = text_at(in, object, "binding"),
        .revision = text_at(in, object, "revision"),
        .code_hash = text_at(in, object, "code_hash"),
        .options = "",
        .reductions = joined_at(in, object, "reductions"),
        .empties = joined_at(in, object, "empties"),
        .assumptions = "",
        .threads = number_at(in, object, "threads"),
    };
    facts.model_error = model_error_in(facts.configuration);
    for (const char **option = texts_at(in, object, "options"); *option; option++)
        facts.options = pool_join(in->memory, facts.options, " ", *option);
    for (const assumption *known = assumptions; known->key; known++)
        if (flag_at(in, object, known->key))
            facts.assumptions = pool_join(in->memory, facts.assumptions, ", ", known->phrase);
    const double alignment = number_at(in, object, "alignment");
    if (alignment > 0)
        facts.assumptions = pool_join(in->memory, facts.assumptions, ", ",
                                      pool_text(in->memory, "%.0f-byte alignment", alignment));
    return facts;
}

static void read_implementation(reader *in, const cJSON *object) {
    LIST_APPEND(in->file->impls, in->file->impl_count) = facts_in(in, object);
}

static void read_policy_use(reader *in, const cJSON *object) {
    policy_entry *entry = &in->results->policies[in->results->policy_count - 1];
    const char *impl = text_at(in, object, "impl");
    if (entry->kind == RULE_KNOWN_FINDING) {
        LIST_APPEND(entry->uses, entry->use_count) = impl;
        return;
    }
    const char *name = required_text(in, object, "case");
    const char *detail = pool_join(in->memory, text_at(in, object, "dtype"), ", ",
                                   show_size(in->memory, number_at(in, object, "size")));
    LIST_APPEND(entry->uses, entry->use_count) =
        pool_text(in->memory, "%s: %s (%s)", impl, name, detail);
}

static void read_policy_entry(reader *in, const cJSON *object) {
    const char *amount = words_of_rule[in->rule].amount;
    const bool is_finding = in->rule == RULE_KNOWN_FINDING;
    policy_entry *entry = &LIST_APPEND(in->results->policies, in->results->policy_count);
    *entry = (policy_entry){in->file,
                            text_at(in, object, is_finding ? "source" : "case"),
                            text_at(in, object, is_finding ? "kind" : "dtype"),
                            text_at(in, object, "reason"),
                            flag_at(in, object, "stale"),
                            in->rule,
                            amount ? number_at(in, object, amount) : NAN};
    read_each(in, object, "uses", read_policy_use);
    pool_keep(in->memory, entry->uses);
}

static void read_context(reader *in, const cJSON *context) {
    result_file *file = in->file;
    const cJSON *machine = object_at(in, context, "machine"),
                *build = object_at(in, context, "build"), *part = object_at(in, context, "shard");
    file->incomplete = text_at(in, context, "incomplete");
    file->date = text_at(in, context, "date");
    file->date_nanoseconds = number_or(in, context, "date_nanoseconds", 0);
    file->cpu = text_at(in, machine, "cpu");
    const double family = number_at(in, machine, "cpu_family"),
                 model = number_at(in, machine, "cpu_model");
    file->cpu_in_full = isnan(family + model) ? file->cpu
                                              : pool_text(in->memory, "%s (family %g, model %g)",
                                                          file->cpu, family, model);
    /* In Google Benchmark's format, a user's own note of that name is a text. */
    file->warnings =
        texts_at(in, cJSON_IsString(given(context, "warnings")) ? NULL : context, "warnings");
    file->machine = text_or(in, machine, "label", *file->cpu ? file->cpu : "unnamed machine");
    file->os = text_at(in, machine, "os");
    file->cpus = number_at(in, machine, "cpus");
    file->memory_bytes = number_at(in, machine, "memory_bytes");
    file->cache_bytes = number_at(in, machine, "cache_bytes");
    file->version = text_at(in, build, "version");
    file->commit = text_at(in, build, "commit");
    file->compiler = text_at(in, build, "compiler");
    file->flags = text_at(in, build, "flags");
    file->shard_index = (int64_t)number_or(in, part, "index", 1);
    file->shard_count = (int64_t)number_or(in, part, "count", 1);
    if (file->shard_index < 1 || file->shard_index > file->shard_count)
        REFUSE(in, "the shard's \"index\" must be from 1 to its \"count\"");

    const cJSON *bench = file->kind == KIND_BENCH ? context : NULL;
    file->cold = flag_at(in, bench, "cold");
    file->memory_placement = text_at(in, bench, "memory_placement");

    const cJSON *gate = file->kind == KIND_GATE ? context : NULL;
    file->verdict = gate ? outcome_at(in, gate, "verdict") : OUTCOME_SKIP;
    file->baseline = text_or(in, gate, "baseline", gate ? "baseline" : "");
    file->candidate = text_or(in, gate, "candidate", gate ? "candidate" : "");
    file->margin = number_at(in, gate, "margin");
    file->confidence = number_at(in, gate, "confidence");

    read_each(in, context, "implementations", read_implementation);
    pool_keep(in->memory, file->impls);
    for (in->rule = 0; in->rule < RULE_KIND_COUNT; in->rule++)
        read_each(in, object_at(in, context, "policy"), words_of_rule[in->rule].list,
                  read_policy_entry);
}

/* With what rows of every kind have. */
static result_row *add_row(reader *in, const cJSON *object, const char *impl, const char *name) {
    impl_facts facts = facts_in(in, NULL);
    for (size_t i = 0; i < in->file->impl_count; i++)
        if (same_text(in->file->impls[i].name, impl))
            facts = in->file->impls[i];
    facts.name = impl;
    facts.device = text_or(in, object, "device", facts.device);
    facts.clock = text_or(in, object, "clock", facts.clock);
    if (!*facts.clock && in->file->kind == KIND_BENCH) /* `segsum profile` has only the label */
        facts.clock = same_text(text_at(in, object, "label"), "modelled") ? "modelled" : "measured";

    result_row *row = &LIST_APPEND(in->results->rows, in->results->row_count);
    *row = (result_row){
        .file = in->file,
        .impl = facts,
        .case_name = name,
        .dtype = text_at(in, object, "dtype"),
        .message = text_at(in, object, "message"),
        .rerun = text_at(in, object, "rerun"),
        .warning = text_at(in, object, "warning"),
        .tags = texts_at(in, object, "tags"),
        .size = number_at(in, object, "size"),
    };
    row->seconds = row->seconds_low = row->seconds_high = NAN;
    row->upload_seconds = row->download_seconds = NAN;
    row->bytes = row->rate = row->limit_rate = row->fraction_of_limit = row->repetition = NAN;
    row->ratio = row->ratio_low = row->ratio_high = row->pairs = row->baseline_seconds = NAN;
    row->limit_low = row->limit_high = row->total_ratio = row->fraction_of_scatter_limit = NAN;
    row->margin = in->file->margin;
    return row;
}

static void read_status_row(reader *in, const cJSON *object) {
    const char *impl = required_text(in, object, "impl");
    result_row *row = add_row(in, object, impl, required_text(in, object, "case"));
    row->status = outcome_at(in, object, "status");
}

static void read_gate_skip(reader *in, const cJSON *object) {
    add_row(in, object, in->file->candidate, required_text(in, object, "case"));
}

static void read_gate_row(reader *in, const cJSON *object) {
    result_row *row = add_row(in, object, in->file->candidate, required_text(in, object, "case"));
    row->status = outcome_at(in, object, "verdict");
    row->ratio = number_at(in, object, "ratio");
    row->ratio_low = number_at(in, object, "low");
    row->ratio_high = number_at(in, object, "high");
    row->pairs = number_at(in, object, "pairs");
    row->baseline_seconds = number_at(in, object, "baseline_seconds");
    row->seconds = number_at(in, object, "candidate_seconds");
    row->margin = number_or(in, object, "margin", row->margin);
    row->total_ratio = number_at(in, object, "total_ratio");
    row->is_improved = flag_at(in, object, "improved");
    row->slow_pairs = number_at(in, object, "slow_pairs");
    row->stalls = flag_at(in, object, "stalls");
}

static run_name name_of_run(reader *in, const cJSON *object) {
    const char *text = required_text(
        in, object, given(object, "name") && !given(object, "run_name") ? "name" : "run_name");
    run_name name = {"", "", "", NAN};
    if (!run_name_split(pool_keep(in->memory, must(strdup(text))), &name))
        REFUSE(in, "\"%s\" is not IMPL/WORKLOAD/DTYPE/ELEMENTS; did `segsum bench` write this?",
               text);
    return name;
}

static double seconds_per_unit(reader *in, const cJSON *object) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    const char *unit = text_or(in, object, "time_unit", "ns");
    for (int i = 0; i < 4; i++)
        if (same_text(unit, units[i]))
            return pow(1000, -i);
    REFUSE(in, "\"time_unit\" is \"%s\", not ns, us, ms or s", unit);
    return NAN;
}

static void read_rounds(reader *in, const cJSON *object, double unit, result_row *row) {
    const cJSON *list = list_at(in, object, "round_times"), *item;
    double *seconds = pool_array(in->memory, (size_t)cJSON_GetArraySize(list), sizeof *seconds);
    row->round_seconds = seconds;
    cJSON_ArrayForEach(item, list) {
        if (cJSON_IsNumber(item) && item->valuedouble > 0 && item->valuedouble <= LARGEST_NUMBER)
            seconds[row->round_count++] = unit * item->valuedouble;
        else
            REFUSE(in, "\"round_times\" must be a list of times above 0");
    }
    row->limit_low = number_at(in, list ? object : NULL, "limit_low");
    row->limit_high = number_at(in, list ? object : NULL, "limit_high");
}

static void read_times(reader *in, const cJSON *object, result_row *row) {
    const double unit = seconds_per_unit(in, object);
    row->status = OUTCOME_PASS;
    row->seconds = unit * number_at(in, object, "real_time");
    row->seconds_low = unit * number_at(in, object, "time_low");
    row->seconds_high = unit * number_at(in, object, "time_high");
    row->upload_seconds = number_at(in, object, "upload_seconds");
    row->download_seconds = number_at(in, object, "download_seconds");
    row->bytes = number_at(in, object, "bytes");
    row->rate = number_or(in, object, "bytes_per_second",
                          row->seconds > 0 ? row->bytes / row->seconds : NAN);
    row->fraction_of_limit = number_at(in, object, "fraction_of_limit");
    row->fraction_of_scatter_limit = number_at(in, object, "fraction_of_scatter_limit");
    row->limit_rate =
        number_or(in, object, "limit_bytes_per_second",
                  row->fraction_of_limit > 0 ? row->rate / row->fraction_of_limit : NAN);
    row->repetition = number_at(in, object, "repetition_index");
    read_rounds(in, object, unit, row);
}

static bool same_run(const result_row *first, const result_row *second) {
    return first->file == second->file && same_text(first->impl.name, second->impl.name) &&
           same_text(first->case_name, second->case_name) &&
           same_text(first->dtype, second->dtype) && first->size == second->size;
}

static void read_timed_row(reader *in, const cJSON *object) {
    const bool is_aggregate = same_text(text_at(in, object, "run_type"), "aggregate");
    if (is_aggregate && !same_text(text_at(in, object, "aggregate_name"), "median"))
        return;
    const run_name name = name_of_run(in, object);
    result_row *row = add_row(in, object, text_or(in, object, "impl", name.impl),
                              text_or(in, object, "case", name.workload));
    row->dtype = text_or(in, object, "dtype", name.dtype);
    row->size = number_or(in, object, "size", name.size);
    if (flag_at(in, object, "error_occurred")) {
        row->status = OUTCOME_FAIL;
        row->message = text_at(in, object, "error_message");
    } else {
        read_times(in, object, row);
    }
    /* The median stands in for its repetitions only if the file was written without them. */
    if (is_aggregate && row > in->results->rows && same_run(row - 1, row))
        in->results->row_count--;
    else
        disturbance_add(&in->file->spreads, measured_spread(row));
}

static void read_kind(reader *in, const cJSON *root, const cJSON *context) {
    const bool is_bench = context != root;
    const double format = number_or(in, context, "format", is_bench ? 1 : NAN);
    if (given(root, "cases") && !given(root, "results"))
        REFUSE(in, "this is a case file, not a result file; `segsum check --cases` runs it");
    if (format > RESULT_FORMAT)
        REFUSE(in, "it has format %g, and this segsum reads up to format %d; use a newer one",
               format, RESULT_FORMAT);
    if (format != 1 || !(is_bench || given(root, "results")))
        REFUSE(in, "not a result file, as `segsum check`, `bench` and `gate` write with --json: %s",
               format != 1 ? "it lacks \"format\": 1" : "it has no \"results\" or \"benchmarks\"");

    const result_kind looks = is_bench                 ? KIND_BENCH
                              : given(root, "verdict") ? KIND_GATE
                                                       : KIND_CHECK;
    const char *name = text_or(in, context, "kind", kind_names[looks]);
    for (result_kind kind = 0; kind < KIND_COUNT; kind++)
        if (same_text(name, kind_names[kind]) && (kind == KIND_BENCH) == is_bench) {
            in->file->kind = kind;
            return;
        }
    REFUSE(in, "\"kind\" is \"%s\", but its results are those of a %s file", name,
           kind_names[looks]);
}

static void read_root(reader *in, const cJSON *root) {
    const bool is_bench = given(root, "benchmarks") && !given(root, "results");
    const cJSON *context = is_bench ? object_at(in, root, "context") : root;
    read_kind(in, root, context);
    read_context(in, context);
    if (in->file->kind == KIND_CHECK) {
        read_each(in, root, "results", read_status_row);
    } else if (in->file->kind == KIND_BENCH) {
        read_each(in, root, "benchmarks", read_timed_row);
        read_each(in, root, "untimed", read_status_row);
    } else {
        read_each(in, root, "results", read_gate_row);
        read_each(in, root, "skipped", read_gate_skip);
    }
}

bool results_add_json(result_set *results, const cJSON *root, const char *path, char *message) {
    result_file *file = pool_array(&results->memory, 1, sizeof *file);
    file->path = path;
    LIST_APPEND(results->files, results->file_count) = file;
    reader in = {results, &results->memory, file, message};
    read_root(&in, root);
    return !in.failed || fail_in(message, "%s", path);
}

bool results_add_file(result_set *results, const char *path, char *message) {
    cJSON *root = json_read_file(path, message);
    const bool is_added = root && results_add_json(results, root, path, message);
    cJSON_Delete(root);
    return is_added;
}

void results_free(result_set *results) {
    free(results->files);
    free(results->rows);
    free(results->policies);
    pool_free(&results->memory);
}

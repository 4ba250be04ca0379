#include "cli/commands.h"

#include "core/names.h"
#include "reports/summary/summary.h"
#include "reports/text.h"
#include "reports/whole_file.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    const char *option, *path;
    file_writer *write;
} output;

/* The real path of its folder, and its name: for a file that does not exist yet. */
static char *locate(const char *path) {
    char *copy = must(strdup(path)), *folder = realpath(dirname(copy), NULL);
    const char *slash = strrchr(path, '/');
    char *located = format_text("%s/%s", folder ? folder : path, slash ? slash + 1 : path);
    free(folder);
    free(copy);
    return located;
}

static bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    if (stat(first, &a) == 0 && stat(second, &b) == 0)
        return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    char *one = locate(first), *other = locate(second);
    const bool same = same_text(one, other);
    free(one);
    free(other);
    return same;
}

static bool check_output(const output *outputs, size_t at, text_list inputs, char *message) {
    const char *option = outputs[at].option, *path = outputs[at].path;
    if (!path)
        return true;
    /* In `segsum report --html *.json` the shell makes a result file the output. */
    const char *suffix = strrchr(path, '.');
    bool is_result = suffix && same_text(suffix, ".json");
    for (size_t i = 0; i < inputs.count; i++)
        is_result |= is_same_file(path, inputs.items[i]);
    if (is_result)
        return FAIL(message, "%s %s would overwrite a result file; name the file to write", option,
                    path);
    for (size_t i = 0; i < at; i++)
        if (outputs[i].path && is_same_file(path, outputs[i].path))
            return FAIL(message, "%s and %s both name %s", outputs[i].option, option, path);
    return check_writable(path, message);
}

exit_status command_report(const command_options *options, char *message) {
    const bool prints = !options->html && !options->markdown && !options->csv;
    const output outputs[] = {
        {"--html", options->html, summary_write_html},
        {"--markdown", options->markdown, summary_write_markdown},
        {"--csv", options->csv, summary_write_csv},
    };
    if (options->operands.count == 0)
        return BAD_INPUT(message, "name the result files that `segsum check`, `bench` or `gate` "
                                  "wrote with --json (see `segsum report --help`)");

    result_set results = {0};
    summary made = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < COUNT_OF(outputs); i++)
        sound = check_output(outputs, i, options->operands, message);
    for (size_t i = 0; sound && i < options->operands.count; i++)
        sound = results_add_file(&results, options->operands.items[i], message);
    sound = sound && summary_make(&made, &results, options->baseline, message);
    for (size_t i = 0; sound && i < COUNT_OF(outputs); i++)
        if (outputs[i].path)
            sound = write_whole_file(outputs[i].path, outputs[i].write, &made, message);
    if (sound && prints)
        summary_write_markdown(stdout, &made);

    summary_free(&made);
    results_free(&results);
    return sound ? STATUS_PASSED : STATUS_BAD_INPUT;
}

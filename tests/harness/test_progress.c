#include "base/progress.h"
#include "tests/unit.h"

#include <stdio.h>
#include <unistd.h>

TEST(a_log_gets_a_plain_line_every_half_minute) {
    FILE *log = tmpfile();
    const int console = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    for (int second = 0; second <= 20; second++)
        progress_show("checking", second / 20.0, second);
    progress_clear();
    for (int second = 0; second < 50; second++)
        progress_show("two\nlines", second / 100.0, second);
    dup2(console, STDERR_FILENO);
    close(console);
    char text[256] = "";
    assert_true(pread(fileno(log), text, sizeof text - 1, 0) > 0);
    fclose(log);
    assert_string_equal(text, "[10%, 1:30 left] two lines\n[40%, 1:00 left] two lines\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_gets_a_plain_line_every_half_minute),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

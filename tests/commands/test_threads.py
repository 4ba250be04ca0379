"""While it is timed, a plugin's OpenMP threads each have a core, and its other threads have all."""

import os
import shutil
import subprocess

import pytest

PLUGIN = r"""
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <segsum/plugin.h>
#include <stdio.h>

static void *tell(void *who) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    FILE *log = fopen("seen", "a");
    fprintf(log, "%s %d\n", (char *)who, CPU_COUNT(&cpus));
    fclose(log);
    return NULL;
}
static void start_thread(char *who) {
    pthread_t thread;
    pthread_create(&thread, NULL, tell, who);
    pthread_join(thread, NULL);
}
__attribute__((constructor)) static void start_pool(void) {
    fclose(fopen("seen", "w"));
    start_thread("early");
}
static segsum_status run(void *device, const segsum_call *call, char *message) {
#ifdef _OPENMP
    extern int omp_get_thread_num(void);
#pragma omp parallel
    tell(omp_get_thread_num() ? "openmp" : "main");
#endif
    start_thread("late");
    const int *values = segsum_address(call->values);
    int *output = segsum_address(call->output);
    *output = 0;
    for (int64_t i = 0; i < call->row_count; i++)
        *output += values[i];
    return SEGSUM_OK;
}
static const segsum_claim claims[] = {{SEGSUM_RAGGED, SEGSUM_INT32}};
const segsum_plugin *segsum_get_plugin(void) {
    static const segsum_plugin plugin = {SEGSUM_PLUGIN_HEADER("mine", claims), .run = run};
    return &plugin;
}
"""


@pytest.mark.parametrize("compiler", ["gcc -pthread", "gcc -fopenmp", "clang -fopenmp=libomp"])
def test_no_thread_is_crowded_onto_another_s_core(bench, source, tmp_path, monkeypatch, compiler):
    cpus = os.sched_getaffinity(0)
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    if len({(tmp_path / siblings.format(cpu)).read_text() for cpu in cpus}) < 2:
        pytest.skip("there is only one core")
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"there is no {compiler}")
    for name in "OMP_PROC_BIND", "OMP_PLACES":
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "mine.c").write_text(PLUGIN)
    command = [*compiler.split(), "-shared", "-fPIC", f"-I{source}/include", "mine.c", "-omine.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    one_call = ["--filter=giant", "--dtype=int32", "--sizes=1K", "--benchmark_min_time=1x"]
    bench("--impl=./mine.so", "--threads=2", *one_call)
    seen = {tuple(line.split()) for line in (tmp_path / "seen").read_text().splitlines()}
    free = {who for who, count in seen if int(count) == len(cpus)}
    bound = {who for who, count in seen if int(count) < len(cpus)}
    assert free - {"main"} == {"early", "late"}
    assert bound == ({"openmp"} if "openmp" in compiler else set())

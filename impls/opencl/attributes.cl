/* How functions are to be compiled. */
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))

/* A function with a barrier in it, which all of a work-group must call together. Mesa's rusticl
 * crashes on one that is not inlined. */
#define GROUP_WIDE static __attribute__((always_inline))

/* A function that is large, or seldom called. PoCL compiles three copies of a kernel and of all
 * that is inlined into it, so keeping these apart shortens the wait for a first call. They are not
 * static: PoCL 3.1 crashes on a static one that is handed local memory. */
#if defined(__x86_64__) || defined(__aarch64__)
#define FOR_HOST_PROCESSOR
#define COMPILED_ONCE __attribute__((noinline))
#else
#define COMPILED_ONCE static
#endif

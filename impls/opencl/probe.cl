/* Reads the values and indices and writes the output, once each, as fast as the device can: aligned
 * wide accesses, and STREAM_COUNT loads in flight from places far apart. */
#ifdef GPU_SHAPE
typedef uint4 chunk;
#else
typedef uint16 chunk;
#endif

enum { STREAM_COUNT = 4, CHUNK_WORDS = sizeof(chunk) / sizeof(uint) };

static chunk read_chunks(global const chunk *chunks, long count) {
    const long stream = count / STREAM_COUNT;
#ifdef GPU_SHAPE
    const long begin = get_global_id(0), end = stream, stride = get_global_size(0);
#else
    const long share = stream / get_global_size(0) + 1, stride = 1;
    const long begin = share * get_global_id(0), end = min(begin + share, stream);
#endif
    chunk seen = 0;
    for (long i = begin; i < end; i += stride)
        for (int s = 0; s < STREAM_COUNT; s++)
            seen ^= chunks[s * stream + i];
    return seen;
}

static chunk read_words(global const uint *words, long begin, long end) {
    chunk seen = 0;
    for (long i = begin + get_global_id(0); i < end; i += get_global_size(0))
        seen.s0 ^= words[i];
    return seen;
}

static chunk read_buffer(global const char *allocation, extent where) {
    global const uint *words = (global const uint *)allocation;
    const long begin = where.offset / sizeof(uint), end = begin + where.bytes / sizeof(uint);
    const long aligned = min((begin + CHUNK_WORDS - 1) / CHUNK_WORDS * CHUNK_WORDS, end);
    const long chunk_count = (end - aligned) / (CHUNK_WORDS * STREAM_COUNT) * STREAM_COUNT;
    return read_words(words, begin, aligned) ^
           read_chunks((global const chunk *)(words + aligned), chunk_count) ^
           read_words(words, aligned + chunk_count * CHUNK_WORDS, end);
}

static void write_buffer(global char *allocation, extent where) {
    global uint *words = (global uint *)allocation;
    const long begin = where.offset / sizeof(uint), end = begin + where.bytes / sizeof(uint);
    const long aligned = min((begin + CHUNK_WORDS - 1) / CHUNK_WORDS * CHUNK_WORDS, end);
    const long chunk_count = (end - aligned) / CHUNK_WORDS;
    /* The words before the first whole chunk and after the last are left out. */
    for (long i = get_global_id(0); i < chunk_count; i += get_global_size(0))
        ((global chunk *)(words + aligned))[i] = 0;
}

KERNEL void read_probe(PARAMETERS) {
    write_buffer(output, launch.output);
    const chunk seen = read_buffer(values, launch.values) ^ read_buffer(indices, launch.indices);
    /* All but never true, yet the compiler cannot know it, and so must keep every load. */
    if (all(seen == (chunk)0x5e65u))
        atomic_inc(&status[STATUS_PROBE_SINK]);
}

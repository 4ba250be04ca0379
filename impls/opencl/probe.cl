/* Reads a call's inputs and writes its output, once each, as fast as the device can: aligned wide
 * accesses, and STREAM_COUNT loads in flight from places far apart. Of a bag's values it reads the
 * gathered rows, once for each mention. */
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

static long first_whole(extent where, long unit) {
    return (where.offset + unit - 1) / unit;
}

static long end_of_whole(extent where, long unit) {
    return (where.offset + where.bytes) / unit;
}

static chunk read_buffer(global const char *allocation, extent where) {
    global const uint *words = (global const uint *)allocation;
    const long begin = first_whole(where, sizeof(uint)), end = end_of_whole(where, sizeof(uint));
    const long aligned = min(first_whole(where, sizeof(chunk)) * CHUNK_WORDS, end);
    const long chunk_count = (end - aligned) / (CHUNK_WORDS * STREAM_COUNT) * STREAM_COUNT;
    return read_words(words, begin, aligned) ^
           read_chunks((global const chunk *)(words + aligned), chunk_count) ^
           read_words(words, aligned + chunk_count * CHUNK_WORDS, end);
}

/* The lanes share the chunks that a row touches, and the ranks of all groups share the terms. */
static chunk read_gathered_rows(const task *t, global const char *allocation) {
    global const chunk *chunks = (global const chunk *)allocation;
    const long row_bytes = t->job.width * sizeof(stored), chunk_bytes = sizeof(chunk);
    const long chunk_end = end_of_whole(t->job.values, chunk_bytes);
    const long stream = (t->job.term_count + STREAM_COUNT - 1) / STREAM_COUNT;
    const long stride = get_num_groups(0) * t->rank_count;
    chunk seen = 0;
    for (long i = get_group_id(0) * t->rank_count + t->rank; i < stream; i += stride) {
        long begins[STREAM_COUNT], ends[STREAM_COUNT];
        for (int s = 0; s < STREAM_COUNT; s++) {
            const long term = s * stream + i, row = term < t->job.term_count ? t->gather[term] : -1;
            const bool exists = row >= 0 && row < t->job.row_count;
            const long start = t->job.values.offset + (exists ? row : 0) * row_bytes;
            begins[s] = start / chunk_bytes;
            ends[s] = exists ? min((start + row_bytes - 1) / chunk_bytes + 1, chunk_end) : 0;
        }
        for (long c = t->lane; (c - 1) * chunk_bytes < row_bytes; c += t->lane_count)
            for (int s = 0; s < STREAM_COUNT; s++)
                if (begins[s] + c < ends[s])
                    seen ^= chunks[begins[s] + c];
    }
    return seen;
}

/* The bytes before the first whole chunk and after the last are left out. */
static void write_buffer(global char *allocation, extent where) {
    const long begin = first_whole(where, sizeof(chunk)), end = end_of_whole(where, sizeof(chunk));
    for (long i = begin + get_global_id(0); i < end; i += get_global_size(0))
        ((global chunk *)allocation)[i] = 0;
}

KERNEL void read_probe(PARAMETERS) {
    const task t = task_of(ARGUMENTS);
    write_buffer(output, launch.output);
    chunk seen = read_buffer(indices, launch.indices) ^ read_buffer(weights, launch.weights);
    seen ^= gathers(&t) ? read_gathered_rows(&t, values) : read_buffer(values, launch.values);
    /* All but never true, yet the compiler cannot know it, and so must keep every load. */
    if (all(seen == (chunk)0x5e65u))
        atomic_inc(&status[STATUS_PROBE_SINK]);
}

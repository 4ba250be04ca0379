/* A worker's mappings of segsum's tensors. A check sends the same few files over and over, and to
 * map one takes longer than most calls do, so mappings can be kept. */
#ifndef HARNESS_WORKER_SHARED_PAGES_H
#define HARNESS_WORKER_SHARED_PAGES_H

/* The whole file, mapped until many others have been asked for since. NULL if it is too large to
 * keep, or cannot be mapped. */
void *map_and_keep(int descriptor, int protection);

#endif

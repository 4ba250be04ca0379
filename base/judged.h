/* What was judged of a function that went through segsum.adapt() (docs/reference/functions.md). */
#ifndef BASE_JUDGED_H
#define BASE_JUDGED_H

enum { JUDGED_FORWARD = 1 << 0, JUDGED_ARGMAX = 1 << 1, JUDGED_GRADIENT = 1 << 2 };
enum { JUDGED_PART_COUNT = 3 };

/* By the position of its bit. */
static inline const char *judged_part_name(int part) {
    static const char *const names[JUDGED_PART_COUNT] = {"forward pass", "argmax", "gradient"};
    return names[part];
}

#endif

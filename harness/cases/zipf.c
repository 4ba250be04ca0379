#include "harness/cases/zipf.h"

#include <math.h>
#include <sys/param.h>

/* For a base of 1 or more and an exponent of 0 or more. pow() differs between C libraries; products
 * and square roots are rounded the same way everywhere. */
static double power(double base, double exponent) {
    double result = 1;
    const int whole = (int)exponent;
    for (int i = 0; i < whole; i++)
        result *= base;
    for (uint32_t bits = (uint32_t)((exponent - whole) * 0x1p32); bits; bits <<= 1) {
        base = sqrt(base);
        result *= bits >> 31 ? base : 1;
    }
    return result;
}

static const double tail_start = ZIPF_TABLE_SIZE + 0.5;

static void tabulate(zipf_law *law) {
    const double exponent = law->exponent;
    double total = 0;
    for (int i = 0; i < ZIPF_TABLE_SIZE; i++)
        law->at_most[i] = total += 1 / power(i + 1, exponent);
    total += 1 / ((exponent - 1) * power(tail_start, exponent - 1));
    for (int i = 0; i < ZIPF_TABLE_SIZE; i++)
        law->at_most[i] /= total;
}

bool zipf_read(const cJSON *exponent, zipf_law *law, char *message) {
    if (!read_real(exponent, 1.01, 10, &law->exponent, message))
        return false;
    tabulate(law);
    return true;
}

int64_t zipf_draw(const zipf_law *law, random_stream *stream) {
    const double fraction = random_fraction(stream);
    for (int i = 0; i < ZIPF_TABLE_SIZE; i++)
        if (fraction < law->at_most[i])
            return i + 1;
    const double rarity = 1 / (1 - random_fraction(stream));
    const double length = tail_start * power(rarity, 1 / (law->exponent - 1));
    return (int64_t)MIN(length + 0.5, 0x1p62);
}

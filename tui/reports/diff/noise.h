/* How far two sets of measurements may lie apart by chance. */
#ifndef TUI_NOISE_H
#define TUI_NOISE_H

#include "tui/reports/diff/comparison.h"

struct measurements {
    VECTOR(double) values[SIDES];
};

double measurements_mean(const struct measurements *measurements, enum side side);

/* Whether there are enough of them to tell their noise. */
bool noise_is_measured(const struct measurements *measurements);

/* The difference of the means that chance exceeds once in 200 times, but at least `least`. Where
 * that cannot be measured it is `assumed`. */
double noise_margin(const struct measurements *measurements, double least, double assumed);

void measurements_free(struct measurements *measurements);

#endif

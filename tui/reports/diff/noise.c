#include "tui/reports/diff/noise.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_FREEDOM = 3 };

double measurements_mean(const struct measurements *measurements, enum side side)
{
    double sum = 0;
    for (size_t i = 0; i < measurements->values[side].count; i++)
        sum += measurements->values[side].items[i];
    return sum / (double)measurements->values[side].count;
}

static size_t degrees_of_freedom(const struct measurements *measurements)
{
    return measurements->values[BEFORE].count + measurements->values[AFTER].count - SIDES;
}

bool noise_is_measured(const struct measurements *measurements)
{
    return degrees_of_freedom(measurements) >= LEAST_FREEDOM;
}

/* This is Student's test with the two sides' variance pooled. */
double noise_margin(const struct measurements *measurements, double least, double assumed)
{
    /* The 99.5th percentiles, from LEAST_FREEDOM on. The last stands for all later ones. */
    static const double percentiles[] = {5.84, 4.60, 4.03, 3.71, 3.50,
                                         3.36, 3.25, 3.17, 3.11, 3.05};
    if (!noise_is_measured(measurements))
        return assumed;
    double squares = 0, spread = 0;
    for (enum side side = 0; side < SIDES; side++) {
        double mean = measurements_mean(measurements, side);
        for (size_t i = 0; i < measurements->values[side].count; i++)
            squares += pow(measurements->values[side].items[i] - mean, 2);
        spread += 1 / (double)measurements->values[side].count;
    }
    size_t freedom = degrees_of_freedom(measurements);
    double percentile = percentiles[smaller(freedom - LEAST_FREEDOM, COUNT_OF(percentiles) - 1)];
    return fmax(least, percentile * sqrt(squares / (double)freedom * spread));
}

void measurements_free(struct measurements *measurements)
{
    for (enum side side = 0; side < SIDES; side++)
        free(measurements->values[side].items);
}

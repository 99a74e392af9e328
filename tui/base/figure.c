#include "tui/base/figure.h"

#include "tui/base/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct scale {
    double step;
    const char *names[7];
} scales[] = {
    [UNIT_COUNT] = {1000, {"", "k", "M", "G", "T", "P", "E"}},
    [UNIT_BYTES] = {1024, {" B", " KB", " MB", " GB", " TB", " PB", " EB"}},
    [UNIT_NANOSECONDS] = {1000, {" ns", " us", " ms", " s"}},
};

PRINTF_LIKE(1) static struct words words_of(const char *format, ...)
{
    struct words words;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

struct figure figure_real(double value, enum unit unit)
{
    return (struct figure){
        .form = isfinite(value) ? FIGURE_REAL : FIGURE_ABSENT, .unit = unit, .real = value};
}

struct figure figure_rate(double per_second, enum unit unit)
{
    /* Time a second is a share of the wall clock. */
    if (unit == UNIT_NANOSECONDS)
        return figure_real(per_second / (double)SECOND, UNIT_PERCENT);
    struct figure figure = figure_real(per_second, unit == UNIT_BYTES ? UNIT_BYTES : UNIT_COUNT);
    if (figure.form == FIGURE_REAL)
        figure.form = FIGURE_RATE;
    return figure;
}

/* The last `decimals` digits of `value` go behind a point. No locale changes the separators. */
static struct words spell(wide value, int decimals, bool grouped, const char *unit)
{
    struct words words;
    char reversed[sizeof words.text], *out = words.text;
    size_t length = 0;
    wide rest = value < 0 ? -value : value;
    for (int place = -decimals; rest > 0 || place <= 0; place++, rest /= 10) {
        if (place == 0 && decimals > 0)
            reversed[length++] = '.';
        else if (grouped && place > 0 && place % 3 == 0)
            reversed[length++] = ',';
        reversed[length++] = (char)('0' + rest % 10);
    }
    if (value < 0)
        *out++ = '-';
    while (length > 0)
        *out++ = reversed[--length];
    memcpy(out, unit, strlen(unit) + 1);
    return words;
}

struct words digits_of(wide value)
{
    return spell(value, 0, false, "");
}

static struct words rounded(double value, int decimals, const char *unit)
{
    static const double shifts[] = {1, 10, 100, 1000};
    if (fabs(value) > 1e24)
        return words_of("%.3g%s", value, unit);
    return spell((wide)(value * shifts[decimals] + (value < 0 ? -0.5 : 0.5)), decimals, true, unit);
}

/* Something is never shown as nothing. */
static struct words at_least_a_trace(double value, int decimals, const char *unit)
{
    if (value != 0 && fabs(value) < (decimals == 1 ? 0.05 : 0.005))
        return words_of("%s0.%s1%s", value < 0 ? ">-" : "<", decimals == 1 ? "" : "0", unit);
    return rounded(value, decimals, unit);
}

/* Half of the last digit that is shown: so close to the next unit, a value would round up to it. */
static double slack(enum unit unit, size_t step)
{
    return step == 0 || unit == UNIT_COUNT ? 0.5 : 0.005;
}

static struct words scaled(double value, enum unit unit)
{
    const struct scale *scale = &scales[unit];
    size_t step = 0;
    for (; fabs(value) >= scale->step - slack(unit, step) && step + 1 < COUNT_OF(scale->names) &&
           scale->names[step + 1];
         step++)
        value /= scale->step;
    if (step > 0)
        return rounded(value, unit != UNIT_COUNT ? 2 : fabs(value) < 99.95, scale->names[step]);
    if (fabs(value) >= 99.95 || value == (double)(int)value)
        return rounded(value, 0, scale->names[0]);
    return at_least_a_trace(value, fabs(value) < 9.995 ? 2 : 1, scale->names[0]);
}

struct words figure_words(struct figure figure, bool exact)
{
    const wide too_long = 1000000000000;
    struct words words;
    switch (figure.form) {
    case FIGURE_ABSENT:
        break;
    case FIGURE_WHOLE:
        figure.unit = figure.unit == UNIT_PERCENT ? UNIT_COUNT : figure.unit;
        if (exact ||
            (figure.unit == UNIT_COUNT && figure.whole < too_long && figure.whole > -too_long))
            return spell(figure.whole, 0, true, scales[figure.unit].names[0]);
        return scaled((double)figure.whole, figure.unit);
    case FIGURE_REAL:
    case FIGURE_RATE:
        if (figure.unit == UNIT_PERCENT)
            return at_least_a_trace(100 * figure.real, exact ? 2 : 1, "%");
        words = exact ? at_least_a_trace(figure.real, 2, scales[figure.unit].names[0])
                      : scaled(figure.real, figure.unit);
        if (figure.form == FIGURE_RATE)
            memcpy(words.text + strlen(words.text), "/s", sizeof "/s");
        return words;
    }
    return (struct words){"-"};
}

struct words clock_words(uint64_t nanoseconds)
{
    unsigned long long all = nanoseconds / SECOND, days = all / 86400;
    unsigned today = (unsigned)(all % 86400);
    unsigned hours = today / 3600, minutes = today / 60 % 60, seconds = today % 60;
    if (days > 0)
        return words_of("%llud %02u:%02u:%02u", days, hours, minutes, seconds);
    return hours > 0 ? words_of("%u:%02u:%02u", hours, minutes, seconds)
                     : words_of("%u:%02u", minutes, seconds);
}

struct words span_words(uint64_t nanoseconds)
{
    static const struct {
        double size, below;
        const char *name;
    } units[] = {
        {0.001, 999.5, " ms"}, {1, 119.5, " s"}, {60, 119.5, " min"}, {3600, INFINITY, " h"}};
    size_t i = 0;
    while (seconds_of(nanoseconds) / units[i].size >= units[i].below)
        i++;
    double amount = seconds_of(nanoseconds) / units[i].size;
    bool is_round = amount >= 9.95 || (int)(amount * 10 + 0.5) % 10 == 0;
    return rounded(amount, !is_round, units[i].name);
}

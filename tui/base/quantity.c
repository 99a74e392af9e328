#include "tui/base/quantity.h"

#include "base/memory.h"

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

PRINTF_LIKE(1) static struct short_text format_short(const char *format, ...)
{
    struct short_text formatted;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.text, sizeof formatted.text, format, arguments);
    va_end(arguments);
    return formatted;
}

struct quantity quantity_real(double value, enum unit unit)
{
    return (struct quantity){
        .form = isfinite(value) ? QUANTITY_REAL : QUANTITY_ABSENT, .unit = unit, .real = value};
}

struct quantity quantity_rate(double per_second, enum unit unit)
{
    /* Time a second is a share of the wall clock. */
    if (unit == UNIT_NANOSECONDS)
        return quantity_real(per_second / (double)SECOND, UNIT_PERCENT);
    struct quantity quantity =
        quantity_real(per_second, unit == UNIT_BYTES ? UNIT_BYTES : UNIT_COUNT);
    if (quantity.form == QUANTITY_REAL)
        quantity.form = QUANTITY_RATE;
    return quantity;
}

/* The last `decimals` digits of `value` go behind a point. No locale changes the separators. */
static struct short_text spell(wide value, int decimals, bool grouped, const char *unit)
{
    struct short_text formatted;
    char reversed[sizeof formatted.text], *out = formatted.text;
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
    return formatted;
}

struct short_text format_digits(wide value)
{
    return spell(value, 0, false, "");
}

static struct short_text rounded(double value, int decimals, const char *unit)
{
    static const double shifts[] = {1, 10, 100, 1000};
    if (fabs(value) > 1e24)
        return format_short("%.3g%s", value, unit);
    return spell((wide)(value * shifts[decimals] + (value < 0 ? -0.5 : 0.5)), decimals, true, unit);
}

/* Something is never shown as nothing. */
static struct short_text at_least_a_trace(double value, int decimals, const char *unit)
{
    if (value != 0 && fabs(value) < (decimals == 1 ? 0.05 : 0.005))
        return format_short("%s0.%s1%s", value < 0 ? ">-" : "<", decimals == 1 ? "" : "0", unit);
    return rounded(value, decimals, unit);
}

/* Half of the last digit that is shown: so close to the next unit, a value would round up to it. */
static double slack(enum unit unit, size_t step)
{
    return step == 0 || unit == UNIT_COUNT ? 0.5 : 0.005;
}

static struct short_text scaled(double value, enum unit unit)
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

struct short_text format_quantity(struct quantity quantity, bool exact)
{
    const wide too_long = 1000000000000;
    struct short_text formatted;
    switch (quantity.form) {
    case QUANTITY_ABSENT:
        break;
    case QUANTITY_WHOLE:
        quantity.unit = quantity.unit == UNIT_PERCENT ? UNIT_COUNT : quantity.unit;
        if (exact || (quantity.unit == UNIT_COUNT && quantity.whole < too_long &&
                      quantity.whole > -too_long))
            return spell(quantity.whole, 0, true, scales[quantity.unit].names[0]);
        return scaled((double)quantity.whole, quantity.unit);
    case QUANTITY_REAL:
    case QUANTITY_RATE:
        if (quantity.unit == UNIT_PERCENT)
            return at_least_a_trace(100 * quantity.real, exact ? 2 : 1, "%");
        formatted = exact ? at_least_a_trace(quantity.real, 2, scales[quantity.unit].names[0])
                          : scaled(quantity.real, quantity.unit);
        if (quantity.form == QUANTITY_RATE)
            memcpy(formatted.text + strlen(formatted.text), "/s", sizeof "/s");
        return formatted;
    }
    return (struct short_text){"-"};
}

struct short_text format_clock(uint64_t nanoseconds)
{
    unsigned long long all = nanoseconds / SECOND, days = all / 86400;
    unsigned today = (unsigned)(all % 86400);
    unsigned hours = today / 3600, minutes = today / 60 % 60, seconds = today % 60;
    if (days > 0)
        return format_short("%llud %02u:%02u:%02u", days, hours, minutes, seconds);
    return hours > 0 ? format_short("%u:%02u:%02u", hours, minutes, seconds)
                     : format_short("%u:%02u", minutes, seconds);
}

struct short_text format_duration(uint64_t nanoseconds)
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

#include "tui/commands/values.h"

#include "tui/base/program.h"
#include "tui/query/sort_names.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { MOST_CPU_HZ = 10000 };

static const struct {
    const char *spellings;
    double seconds;
} time_units[] = {
    {" ms msec millisecond milliseconds ", 0.001},
    {"  s sec secs second seconds ", 1},
    {" m min mins minute minutes ", 60},
    {" h hr hrs hour hours ", 3600},
    {" d day days ", 86400},
};

/* Reads "2", "0.5" or "0,5" at `at` within `text`, and returns what follows, or NULL. */
static const char *parse_number(const char *option, const char *text, const char *at,
                                double *number)
{
    char digits[32];
    const char *start = at + strspn(at, " +");
    size_t length = strspn(start, DIGITS ".,");
    snprintf(digits, sizeof digits, "%.*s", (int)smaller(length, sizeof digits - 1), start);
    char *comma = strchr(digits, ','), *end;
    if (comma && strlen(comma + 1) == 3 && digits[0] != '0') {
        complain("--%s %s: the comma could mark thousands or decimals; leave it out or use a point",
                 option, text);
        return NULL;
    }
    if (comma)
        *comma = '.';
    *number = strtod(digits, &end);
    if (end == digits || (size_t)(end - digits) != length) {
        complain("--%s %s: this does not begin with a number of zero or more", option, text);
        return NULL;
    }
    return start + length + strspn(start + length, " ");
}

/* Returns the seconds in a unit, or 0. */
static double seconds_in(const char *unit)
{
    for (size_t i = 0; i < COUNT_OF(time_units); i++)
        if (name_is_among(unit, time_units[i].spellings))
            return time_units[i].seconds;
    return 0;
}

/* Adds up parts such as "1h", "30 min" and "5s", whose units must get smaller. */
static bool parse_parts(const char *option, const char *text, double *seconds)
{
    double number, previous = 0;
    for (const char *at = text; *at || at == text;) {
        if (!(at = parse_number(option, text, at, &number)))
            return false;
        char unit[32];
        size_t length = strcspn(at, DIGITS " ");
        snprintf(unit, sizeof unit, "%.*s", (int)smaller(length, sizeof unit - 1), at);
        double factor = seconds_in(unit);
        if (factor == 0 || strpbrk(unit, "-_"))
            return complain("--%s %s: \"%s\" is no unit of time; use ms, s, m or h", option, text,
                            unit);
        at += length + strspn(at + length, " ");
        if ((previous > 0 && factor >= previous) || (!*unit && (previous > 0 || *at)))
            return complain("--%s %s: give each part a unit, the largest first, as in 1m30s",
                            option, text);
        *seconds += number * factor;
        previous = factor;
    }
    return true;
}

/* Reads a time as the screen writes it: "1:30" is 90 seconds, and "1:05:09" has hours. */
static bool parse_clock(const char *option, const char *text, double *seconds)
{
    const char *at = text + strspn(text, DIGITS);
    *seconds = strtod(text, NULL);
    for (int part = 0;
         part < 2 && at > text && *at == ':' && strspn(at + 1, DIGITS) == 2 && at[1] < '6';
         part++, at += 3)
        *seconds = 60 * *seconds + 10 * (at[1] - '0') + (at[2] - '0');
    return !*at || complain("--%s %s: write it as M:SS or H:MM:SS, or as in 1m30s", option, text);
}

static bool parse_between(const char *option, const char *text, uint64_t shortest, uint64_t longest,
                          uint64_t *time)
{
    double seconds = 0;
    if (!(strchr(text, ':') ? parse_clock : parse_parts)(option, text, &seconds))
        return false;
    double nanoseconds = seconds * (double)SECOND + 0.5;
    if (nanoseconds < (double)shortest || nanoseconds >= (double)longest + 1)
        return complain("--%s %s: it must be from %s to %s", option, text,
                        shortest ? format_duration(shortest).text : "0",
                        format_duration(longest).text);
    *time = (uint64_t)nanoseconds;
    return true;
}

bool parse_time(const char *option, const char *text, uint64_t longest, uint64_t *time)
{
    return parse_between(option, text, SHORTEST_INTERVAL_MS * MILLISECOND, longest, time);
}

bool parse_moment(const char *option, const char *text, uint64_t longest, uint64_t *time)
{
    return parse_between(option, text, 0, longest, time);
}

bool parse_percent(const char *option, const char *text, double *percent)
{
    const char *rest = parse_number(option, text, text, percent);
    return rest && (!*rest || strcmp(rest, "%") == 0 ||
                    complain("--%s %s: give a percentage, such as 5 or 2.5%%", option, text));
}

bool parse_frequency(const char *option, const char *text, unsigned *hz)
{
    double number;
    const char *unit = parse_number(option, text, text, &number);
    if (!unit)
        return false;
    bool is_kilo = name_is_among(unit, " k khz ");
    number *= is_kilo ? 1000 : 1;
    if ((!is_kilo && !name_is_among(unit, "  hz ")) || number > MOST_CPU_HZ ||
        (number > 0 && number < 1))
        return complain("--%s %s: give 1 to %d samples a second, or 0 for none", option, text,
                        MOST_CPU_HZ);
    *hz = (unsigned)(number + 0.5);
    return true;
}

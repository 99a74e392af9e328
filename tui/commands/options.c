#include "tui/commands/options.h"

#include "proto/protocol.h"
#include "tui/query/sort_names.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const struct option_row {
    enum option_bit bit;
    const char *name, *value, *help;
} option_rows[] = {
    {OPTION_LIGHT, "light", NULL, "collect only what is nearly free"},
    {OPTION_BATCH, "batch", NULL, "no dashboard; report when the command ends"},
    {OPTION_FORMAT, "format", "FORMAT", "how to write the result"},
    {OPTION_OUTPUT, "output", "FILE", "where to write it; - is standard output"},
    {OPTION_RECORD, "record", "FILE", "also make a recording"},
    {OPTION_FORCE, "force", NULL, "overwrite a recording that exists"},
    {OPTION_DURATION, "duration", "TIME", "how long to watch, such as 10s or 5m"},
    {OPTION_INTERVAL, "interval", "TIME", "between samples: 250ms, 0.5, 2s (default 1s)"},
    {OPTION_CPU, "cpu", "HZ", "CPU samples a second for a busy thread; 0 is none"},
    {OPTION_SOURCE, "source", "DIR", "where to look for source files"},
    {OPTION_ALL, "all", NULL, "report every table, not one screen"},
    {OPTION_SORT, "sort", "COLUMN", "such as name, size, count, average or rate"},
    {OPTION_FILTER, "filter", "TEXT", "only the rows with a label that holds TEXT"},
    {OPTION_CHECK, "check", NULL, "exit with 3 if B is worse than A, beyond noise"},
    {OPTION_FAIL_OVER, "fail-over", "PERCENT", "exit with 3 if code size or exits grew by more"},
    {OPTION_LISTEN, "listen", "ADDR:PORT", "where to serve (default 127.0.0.1:9747)"},
    {OPTION_HELP, "help", NULL, "show this"},
    {OPTION_VERSION, "version", NULL, "show the version"},
};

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

/* Reads "2", "0.5" or "0,5", and returns what follows, or NULL. */
static const char *parse_number(const char *option, const char *text, double *number)
{
    char digits[32];
    const char *start = text + strspn(text, " +");
    size_t length = strspn(start, "0123456789.,");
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

static bool parse_time(const char *option, const char *text, uint64_t longest, uint64_t *time)
{
    double number;
    const char *unit = parse_number(option, text, &number);
    if (!unit)
        return false;
    for (size_t i = 0; i < COUNT_OF(time_units); i++) {
        if (!name_is_among(unit, time_units[i].spellings))
            continue;
        double nanoseconds = number * time_units[i].seconds * (double)SECOND + 0.5;
        if (nanoseconds < (double)(SHORTEST_INTERVAL_MS * MILLISECOND) ||
            nanoseconds >= (double)longest + 1)
            return complain("--%s %s: it must be from 10 ms to %s", option, text,
                            format_duration(longest).text);
        *time = (uint64_t)nanoseconds;
        return true;
    }
    return complain("--%s %s: \"%s\" is no unit of time; use ms, s, m or h", option, text, unit);
}

static bool parse_percent(const char *text, double *percent)
{
    const char *rest = parse_number("fail-over", text, percent);
    return rest && (!*rest || strcmp(rest, "%") == 0 ||
                    complain("--fail-over %s: give a percentage, such as 5 or 2.5%%", text));
}

static bool parse_frequency(const char *text, unsigned *hz)
{
    double number;
    const char *unit = parse_number("cpu", text, &number);
    if (!unit)
        return false;
    bool is_kilo = name_is_among(unit, " k khz ");
    number *= is_kilo ? 1000 : 1;
    if ((!is_kilo && !name_is_among(unit, "  hz ")) || number > MOST_CPU_HZ ||
        (number > 0 && number < 1))
        return complain("--cpu %s: give 1 to %d samples a second, or 0 for none", text,
                        MOST_CPU_HZ);
    *hz = (unsigned)number;
    return true;
}

static bool check_folder(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    return complain("--source %s: %s; name the folder that holds the source files", path,
                    strerror(stat(path, &status) == 0 ? ENOTDIR : errno));
}

static bool parse_format(const char *text, unsigned allowed, enum format *format)
{
    char choices[64] = "";
    for (enum format each = 0; each < FORMATS; each++) {
        if (!(allowed & 1U << each))
            continue;
        if (strcasecmp(text, format_name(each)) == 0) {
            *format = each;
            return true;
        }
        snprintf(strchr(choices, '\0'), 16, "%s%s", *choices ? ", " : "", format_name(each));
    }
    return complain("--format %s: there is no such format here; use one of %s", text, choices);
}

static bool take(struct options *options, const struct command *command, enum option_bit bit,
                 const char *value)
{
    options->given |= bit;
    switch (bit) {
    case OPTION_FORMAT:
        return parse_format(value, command->formats, &options->format);
    case OPTION_DURATION:
        return parse_time("duration", value, 365 * 86400 * SECOND, &options->duration);
    case OPTION_INTERVAL:
        return parse_time("interval", value, LONGEST_INTERVAL_MS * MILLISECOND, &options->interval);
    case OPTION_FAIL_OVER:
        return parse_percent(value, &options->fail_over);
    case OPTION_CPU:
        return parse_frequency(value, &options->cpu_hz);
    case OPTION_SOURCE:
        options->source = value;
        return check_folder(value);
    case OPTION_SORT:
        options->sort = value;
        return sort_name_is_known(NULL, value) ||
               complain("--sort %s: there is no such column; use name, size, count, average, "
                        "share, rate or another heading",
                        value);
    case OPTION_OUTPUT:
        options->output = value;
        break;
    case OPTION_RECORD:
        options->record = value;
        break;
    case OPTION_FILTER:
        options->filter = value;
        break;
    case OPTION_LISTEN:
        options->listen = value;
        break;
    default:
        break;
    }
    return true;
}

static bool check_operands(const struct options *options, const struct command *command)
{
    if (options->given & (OPTION_HELP | OPTION_VERSION))
        return true;
    if (options->operand_count < command->fewest_operands)
        return complain("something is missing; the usage is: jittop %s", command->usage);
    if (options->operand_count > command->most_operands && !command->name)
        return complain("\"%s\" is no command or not the first word, and a target comes alone; see "
                        "\"jittop --help\"",
                        options->operands[0]);
    if (options->operand_count > command->most_operands)
        return complain("\"%s\" is one word too many; the usage is: jittop %s",
                        options->operands[command->most_operands], command->usage);
    if (options->format == FORMAT_PROMETHEUS && options->filter)
        return complain(
            "--filter does not apply to the prometheus format; select series in a query");
    return true;
}

bool options_parse(struct options *options, const struct command *command, int count, char **words)
{
    enum { FIRST_CODE = 256 };
    struct option known[COUNT_OF(option_rows) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(option_rows); i++)
        known[i] = (struct option){option_rows[i].name,
                                   option_rows[i].value ? required_argument : no_argument, NULL,
                                   FIRST_CODE + (int)i};
    *options =
        (struct options){.interval = DEFAULT_INTERVAL_MS * MILLISECOND, .cpu_hz = command->cpu_hz};
    options->format =
        command->formats ? (enum format)(ffs((int)command->formats) - 1) : FORMAT_TEXT;

    /* The words after a command to run are its own. */
    const char *letters = command->most_operands == INT_MAX ? "+:h" : ":h";
    char *help = xasprintf("see \"jittop %s%s--help\"", command->name ? command->name : "",
                           command->name ? " " : "");
    bool is_good = true;
    for (int code; is_good && (code = getopt_long(count, words, letters, known, NULL)) != -1;) {
        const struct option_row *row = code >= FIRST_CODE ? &option_rows[code - FIRST_CODE] : NULL;
        if (code == 'h')
            options->given |= OPTION_HELP;
        else if (code == ':')
            is_good = complain("%s needs a value; %s", words[optind - 1], help);
        else if (!row && optopt > 0 && optopt < FIRST_CODE)
            is_good = complain("unknown option -%c; %s", optopt, help);
        else if (!row)
            is_good = complain("unknown option %s; %s", words[optind - 1], help);
        else if (!(row->bit & (command->options | OPTION_HELP | OPTION_VERSION)))
            is_good = complain("the option --%s does not apply here; %s", row->name, help);
        else
            is_good = take(options, command, row->bit, optarg);
    }
    free(help);
    options->operands = words + optind;
    options->operand_count = count - optind;
    return is_good && check_operands(options, command);
}

void options_explain(unsigned wanted, FILE *out)
{
    for (const struct option_row *row = option_rows; row < option_rows + COUNT_OF(option_rows);
         row++)
        if (row->bit & wanted)
            fprintf(out, "  --%s %-*s %s\n", row->name, 19 - (int)strlen(row->name),
                    row->value ? row->value : "", row->help);
}

#include "tui/commands/options.h"

#include "proto/protocol.h"
#include "tui/commands/values.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct option_row {
    enum option_bit bit;
    const char *name, *value, *help;
} option_rows[] = {
    {OPTION_LIGHT, "light", NULL, "collect only what is nearly free"},
    {OPTION_EXACT, "exact", NULL, "count every exit, which can slow a VM many times"},
    {OPTION_BATCH, "batch", NULL, "no dashboard; report when the command ends"},
    {OPTION_FORMAT, "format", "FORMAT", "how to write the result"},
    {OPTION_OUTPUT, "output", "FILE", "where to write it; - is standard output"},
    {OPTION_RECORD, "record", "FILE", "also make a recording"},
    {OPTION_FORCE, "force", NULL, "overwrite a recording that exists"},
    {OPTION_DURATION, "duration", "TIME", "how long to watch, such as 10s or 1m30s"},
    {OPTION_INTERVAL, "interval", "TIME", "between samples: 250ms, 0.5, 2s (default 1s)"},
    {OPTION_CPU, "cpu", "HZ", "CPU samples a second for a busy thread; 0 is none"},
    {OPTION_SOURCE, "source", "DIR", "where to look for source files"},
    {OPTION_ALL, "all", NULL, "report every table, not one screen"},
    {OPTION_SORT, "sort", "COLUMN", "a heading, such as name, size, count or rate"},
    {OPTION_FILTER, "filter", "TEXT", "only the rows with a label that holds TEXT"},
    {OPTION_CHECK, "check", NULL, "exit with 3 if B is worse than A, beyond noise"},
    {OPTION_FAIL_OVER, "fail-over", "PERCENT", "exit with 3 if code size or exits grew by more"},
    {OPTION_LISTEN, "listen", "ADDR:PORT", "where to serve (default 127.0.0.1:9747)"},
    {OPTION_HELP, "help", NULL, "show this"},
    {OPTION_VERSION, "version", NULL, "show the version"},
};

/* Cuts off the white space that a paste or a script's variable brings along. */
static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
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
                 char *value)
{
    options->given |= bit;
    if (!value)
        return true;
    if (!(bit & (OPTION_OUTPUT | OPTION_RECORD | OPTION_SOURCE | OPTION_FILTER)))
        value = trim(value);
    switch (bit) {
    case OPTION_FORMAT:
        return parse_format(value, command->formats, &options->format);
    case OPTION_DURATION:
        return parse_time("duration", value, 365 * 86400 * SECOND, &options->duration);
    case OPTION_INTERVAL:
        return parse_time("interval", value, LONGEST_INTERVAL_MS * MILLISECOND, &options->interval);
    case OPTION_FAIL_OVER:
        return parse_percent("fail-over", value, &options->fail_over);
    case OPTION_CPU:
        return parse_frequency("cpu", value, &options->cpu_hz);
    case OPTION_SOURCE:
        options->source = value;
        return check_folder(value);
    case OPTION_SORT:
        options->sort = value;
        break;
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
    if ((options->given & OPTION_LIGHT) && (options->given & OPTION_EXACT))
        return complain("--light collects less than usual and --exact more; choose one");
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
    if (options->operand_count == 1 && command->most_operands == 1 &&
        access(*options->operands, F_OK) != 0)
        *options->operands = trim(*options->operands);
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

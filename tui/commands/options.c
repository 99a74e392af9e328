#include "tui/commands/options.h"

#include "proto/protocol.h"
#include "tui/commands/values.h"
#include "tui/query/sort_names.h"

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
    char letter; /* of its short form, or 0 */
    const char *name, *value, *help;
} option_rows[] = {
    {OPTION_PID, 'p', "pid", "PID", "the same as a TARGET of digits"},
    {OPTION_LIGHT, 0, "light", NULL, "collect only what is nearly free"},
    {OPTION_EXACT, 0, "exact", NULL, "count every exit, which can slow a VM many times"},
    {OPTION_BATCH, 0, "batch", NULL, "no dashboard; report when the command ends"},
    {OPTION_FORMAT, 'f', "format", "FORMAT", "how to write the result"},
    {OPTION_OUTPUT, 'o', "output", "FILE", "where to write it; - is standard output"},
    {OPTION_RECORD, 0, "record", "FILE", "also make a recording"},
    {OPTION_FORCE, 0, "force", NULL, "overwrite a recording that exists"},
    {OPTION_ARGUMENTS, 0, "arguments", NULL, "keep all arguments, which may hold secrets"},
    {OPTION_DURATION, 'd', "duration", "TIME", "how long to watch, such as 10s or 1m30s"},
    {OPTION_INTERVAL, 'i', "interval", "TIME", "between updates: 250ms, 0.5, 2s (default 1s)"},
    {OPTION_CPU, 0, "cpu", "HZ", "CPU samples a second for a busy thread; 0 is none"},
    {OPTION_SOURCE, 0, "source", "DIR", "where to look for source files"},
    {OPTION_OWN, 0, "own", "TEXT", "files and packages that hold TEXT are your code"},
    {OPTION_FROM, 0, "from", "TIME", "only from this time of a recording, such as 1:30"},
    {OPTION_TO, 0, "to", "TIME", "only up to this time of a recording"},
    {OPTION_FUNCTION, 0, "function", "NAME", "its source, bytecode, machine code and exits"},
    {OPTION_ALL, 'a', "all", NULL, "report every table, not one screen"},
    {OPTION_SORT, 0, "sort", "COLUMN", "a heading, such as name, size, count or rate"},
    {OPTION_FILTER, 0, "filter", "TEXT", "only the rows with a label that holds TEXT"},
    {OPTION_CHECK, 0, "check", NULL, "exit with 3 if B is worse than A, beyond noise"},
    {OPTION_FAIL_OVER, 0, "fail-over", "PERCENT", "exit with 3 if code size or exits grew by more"},
    {OPTION_LISTEN, 0, "listen", "ADDR:PORT", "where to serve (default 127.0.0.1:9747)"},
    {OPTION_SHARE_PROFILES, 0, "share-profiles", NULL, "give any client the stacks of any process"},
    {OPTION_HELP, 'h', "help", NULL, "show this"},
    {OPTION_VERSION, 'V', "version", NULL, "show the version"},
};

enum { FIRST_CODE = 256 }; /* getopt_long gives this and a row's position for a long option */

#define LONGEST_TIME (365 * 86400 * SECOND)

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

/* Finds one of the allowed formats by any of its names. */
static bool find_format(const char *name, unsigned allowed, enum format *format)
{
    for (enum format each = 0; each < FORMATS; each++) {
        if ((allowed & 1U << each) && name_is_among(name, format_names(each))) {
            *format = each;
            return true;
        }
    }
    return false;
}

static bool parse_format(const char *text, unsigned allowed, enum format *format)
{
    if (find_format(text, allowed, format))
        return true;
    char *choices = xstrdup("");
    for (enum format each = 0; each < FORMATS; each++) {
        const char *name = format_names(each) + 1;
        if (allowed & 1U << each)
            replace_text(&choices, xasprintf("%s%s%.*s", choices, *choices ? ", " : "",
                                             (int)strcspn(name, " "), name));
    }
    complain("--format %s: there is no such format here; use one of %s", text, choices);
    free(choices);
    return false;
}

/* Without --format, a file that is called report.html gets HTML. */
static void infer_format(struct options *options, const struct command *command)
{
    static const char gzipped_profiles[] = "*.pb.gz|*.pprof.gz";
    const char *extension = options->output ? strrchr(options->output, '.') : NULL;
    if (extension && !(options->given & OPTION_FORMAT))
        find_format(matches_any(gzipped_profiles, strlen(gzipped_profiles), options->output)
                        ? "pprof"
                        : extension + 1,
                    command->formats, &options->format);
}

static bool add_own(struct options *options, const char *text)
{
    size_t count = 0;
    while (options->own[count])
        count++;
    if (!*text || count == MOST_OWN)
        return complain("--own needs a part of a path or of a package's name, up to %d times",
                        MOST_OWN);
    options->own[count] = text;
    return true;
}

static bool take(struct options *options, const struct command *command, enum option_bit bit,
                 char *value)
{
    options->given |= bit;
    if (!value)
        return true;
    if (!(bit & (OPTION_OUTPUT | OPTION_RECORD | OPTION_SOURCE | OPTION_FILTER | OPTION_OWN)))
        value = trim(value);
    switch (bit) {
    case OPTION_FORMAT:
        return parse_format(value, command->formats, &options->format);
    case OPTION_DURATION:
        return parse_time("duration", value, LONGEST_TIME, &options->duration);
    case OPTION_FROM:
        return parse_moment("from", value, LONGEST_TIME, &options->from);
    case OPTION_TO:
        return parse_time("to", value, LONGEST_TIME, &options->to);
    case OPTION_OWN:
        return add_own(options, value);
    case OPTION_FUNCTION:
        options->function = value;
        return *value || complain("--function needs a part of a function's name, or its FILE:LINE");
    case OPTION_INTERVAL:
        return parse_time("interval", value, LONGEST_INTERVAL_MS * MILLISECOND, &options->interval);
    case OPTION_FAIL_OVER:
        return parse_percent("fail-over", value, &options->fail_over);
    case OPTION_CPU:
        return parse_frequency("cpu", value, &options->cpu_hz);
    case OPTION_SOURCE:
        options->source = value;
        return check_folder(value);
    case OPTION_PID:
        options->pid = value;
        return (*value && !value[strspn(value, "0123456789")]) ||
               complain("--pid %s: give one pid, or name the process without --pid", value);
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
    if (options->to && options->from >= options->to)
        return complain("--from must be earlier than --to");
    if (options->format == FORMAT_PROMETHEUS && (options->from || options->to))
        return complain(
            "--from and --to do not apply to the prometheus format, whose counters are totals");
    if (options->format == FORMAT_PROMETHEUS && options->filter)
        return complain(
            "--filter does not apply to the prometheus format; select series in a query");
    return true;
}

static const struct option_row *row_of(int code)
{
    for (size_t i = 0; i < COUNT_OF(option_rows); i++)
        if (code == FIRST_CODE + (int)i || code == option_rows[i].letter)
            return &option_rows[i];
    return NULL;
}

static bool take_options(struct options *options, const struct command *command, int count,
                         char **words)
{
    /* The words after a command to run are its own. */
    char letters[2 * COUNT_OF(option_rows) + 3],
        *end = stpcpy(letters, command->most_operands == INT_MAX ? "+:" : ":");
    struct option known[COUNT_OF(option_rows) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(option_rows); i++) {
        const struct option_row *row = &option_rows[i];
        known[i] = (struct option){row->name, row->value ? required_argument : no_argument, NULL,
                                   FIRST_CODE + (int)i};
        if (row->letter)
            end += sprintf(end, "%c%s", row->letter, row->value ? ":" : "");
    }
    char *help = xasprintf("see \"jittop %s%s--help\"", command->name ? command->name : "",
                           command->name ? " " : "");
    bool is_good = true;
    for (int code; is_good && (code = getopt_long(count, words, letters, known, NULL)) != -1;) {
        const struct option_row *row = row_of(code);
        if (code == ':')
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
    return is_good;
}

bool options_parse(struct options *options, const struct command *command, int count, char **words)
{
    *options =
        (struct options){.interval = DEFAULT_INTERVAL_MS * MILLISECOND, .cpu_hz = command->cpu_hz};
    options->format =
        command->formats ? (enum format)(ffs((int)command->formats) - 1) : FORMAT_TEXT;
    if (!take_options(options, command, count, words))
        return false;
    infer_format(options, command);
    if (options->pid && optind < count)
        return complain("--pid %s and \"%s\" are two targets; give one", options->pid,
                        words[optind]);
    options->operands = options->pid ? &options->pid : words + optind;
    options->operand_count = options->pid ? 1 : count - optind;
    if (options->operand_count == 1 && command->most_operands == 1 &&
        access(*options->operands, F_OK) != 0)
        *options->operands = trim(*options->operands);
    return check_operands(options, command);
}

void options_explain(unsigned wanted, FILE *out)
{
    for (const struct option_row *row = option_rows; row < option_rows + COUNT_OF(option_rows);
         row++) {
        char names[32];
        snprintf(names, sizeof names, "--%s%s%s%s%s", row->name, row->value ? " " : "",
                 row->value ? row->value : "", row->letter ? ", -" : "",
                 (char[]){row->letter, '\0'});
        if (row->bit & wanted)
            fprintf(out, "  %-22s %s\n", names, row->help);
    }
}

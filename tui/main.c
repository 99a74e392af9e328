/* The jittop command: which subcommand, and its help. */
#include "proto/protocol.h"
#include "tui/commands/commands.h"

#include <limits.h>
#include <string.h>

#define VIEWING (OPTION_SORT | OPTION_FILTER)
#define MODES (OPTION_LIGHT | OPTION_EXACT)
#define SAMPLING (OPTION_INTERVAL | OPTION_CPU)
#define ATTACHING (SAMPLING | OPTION_PID | OPTION_DURATION)
#define QUOTING (OPTION_SOURCE | OPTION_OWN)
#define WRITING (OPTION_FORMAT | OPTION_OUTPUT)
#define REPORTING (VIEWING | QUOTING | WRITING | OPTION_ALL | OPTION_ARGUMENTS)
#define PART (OPTION_FROM | OPTION_TO)
#define DOCUMENTS (1 << FORMAT_TEXT | 1 << FORMAT_JSON | 1 << FORMAT_MARKDOWN | 1 << FORMAT_HTML)
#define ANY_REPORT                                                                                 \
    (DOCUMENTS | 1 << FORMAT_CSV | 1 << FORMAT_PROMETHEUS | 1 << FORMAT_FOLDED | 1 << FORMAT_PPROF)

static const struct command commands[] = {
    {.usage = "[TARGET]",
     .summary = "Watch a running JIT by pid, name or socket; without one, pick from a list.",
     .options = REPORTING | ATTACHING | PART | OPTION_FUNCTION,
     .formats = ANY_REPORT,
     .most_operands = 1,
     .cpu_hz = DEFAULT_CPU_HZ,
     .run = command_watch},
    {.name = "run",
     .usage = "run [--light|--exact] [--batch] [--output|--record FILE] -- CMD...",
     .summary = "Run a command with the adapters loaded, and watch every JIT that it starts.",
     .options = REPORTING | SAMPLING | OPTION_FUNCTION | MODES | OPTION_BATCH | OPTION_RECORD |
                OPTION_FORCE,
     .formats = ANY_REPORT,
     .fewest_operands = 1,
     .most_operands = INT_MAX,
     .cpu_hz = DEFAULT_CPU_HZ,
     .run = command_run},
    {.name = "env",
     .usage = "env [--light|--exact] [--format shell|plain]",
     .summary = "Print the variables that load the adapters, for a shell, a unit or an image.",
     .options = MODES | OPTION_FORMAT,
     .formats = 1 << FORMAT_SHELL | 1 << FORMAT_PLAIN,
     .run = command_env},
    {.name = "list",
     .usage = "list",
     .summary = "List the running JITs.",
     .options = VIEWING | OPTION_ARGUMENTS,
     .run = command_list},
    {.name = "report",
     .usage = "report [--format FORMAT] [--all] [--duration T] TARGET|FILE",
     .summary = "Print text, markdown, html, json, csv, prometheus, folded or pprof.",
     .options = REPORTING | ATTACHING | PART | OPTION_FUNCTION,
     .formats = ANY_REPORT,
     .fewest_operands = 1,
     .most_operands = 1,
     .cpu_hz = DEFAULT_CPU_HZ,
     .run = command_report},
    {.name = "record",
     .usage = "record --output FILE [--duration T] TARGET",
     .summary = "Record a process until it ends, or until Ctrl-C.",
     .options = ATTACHING | OPTION_OUTPUT | OPTION_FORCE | OPTION_ARGUMENTS,
     .fewest_operands = 1,
     .most_operands = 1,
     .cpu_hz = DEFAULT_CPU_HZ,
     .run = command_record},
    {.name = "replay",
     .usage = "replay [--source DIR] FILE",
     .summary = "Play a recording in the dashboard; - is standard input.",
     .options = VIEWING | QUOTING | OPTION_ARGUMENTS,
     .fewest_operands = 1,
     .most_operands = 1,
     .run = command_replay},
    {.name = "diff",
     .usage = "diff [--format FORMAT] [--check] [--fail-over PERCENT] A B",
     .summary = "Show what changed between recordings, as text, json, markdown or html.",
     .options = OPTION_FILTER | QUOTING | WRITING | PART | OPTION_CHECK | OPTION_FAIL_OVER,
     .formats = DOCUMENTS,
     .fewest_operands = 2,
     .most_operands = 2,
     .run = command_diff},
    {.name = "serve",
     .usage = "serve [--listen ADDR:PORT] [--cpu HZ] [--share-profiles]",
     .summary = "Serve /metrics of every agent; with --cpu, of every JIT, and pprof profiles.",
     .options = SAMPLING | OPTION_LISTEN | OPTION_SHARE_PROFILES,
     .run = command_serve},
};

static void print_help(const struct command *chosen)
{
    unsigned options = OPTION_HELP | OPTION_VERSION;
    if (!chosen->name)
        puts("jittop is top for JITs: HotSpot, JavaScriptCore, LuaJIT, .NET, Node, PHP, Ruby.\n");
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        if (!chosen->name || command == chosen) {
            printf("jittop %s\n    %s\n", command->usage, command->summary);
            options |= command->options;
        }
    }
    puts("\nOptions:");
    options_explain(options, stdout);
    puts("\nIn the dashboard, ? lists the keys. The manual is \"man jittop\".");
}

static const struct command *command_called(const char *name)
{
    for (size_t i = 1; name && i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    return &commands[0];
}

int main(int count, char **words)
{
    program_begin();
    const struct command *command = command_called(count > 1 ? words[1] : NULL);
    if (count > 1 && strcmp(words[1], "help") == 0) {
        print_help(command_called(words[2]));
        return finish_output(stdout, "standard output") ? STATUS_OK : STATUS_FAILED;
    }

    struct options options;
    int skipped = command->name != NULL;
    if (!options_parse(&options, command, count - skipped, words + skipped))
        return STATUS_USAGE;
    if (options.given & OPTION_HELP)
        print_help(command);
    else if (options.given & OPTION_VERSION)
        puts("jittop " JITTOP_VERSION);
    else
        return command->run(&options);
    return finish_output(stdout, "standard output") ? STATUS_OK : STATUS_FAILED;
}

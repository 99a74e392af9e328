/* The jittop command: which subcommand, and its help. */
#include "proto/protocol.h"
#include "tui/commands/commands.h"

#include <limits.h>
#include <string.h>

#define VIEWING (OPTION_SORT | OPTION_FILTER)
#define TEXT_OR_JSON (1 << FORMAT_TEXT | 1 << FORMAT_JSON)
#define ANY_REPORT (TEXT_OR_JSON | 1 << FORMAT_CSV | 1 << FORMAT_PROMETHEUS)

static const struct command commands[] = {
    {NULL, "[TARGET]", "Watch a pid, a process name or a socket; without one, pick from a list.",
     VIEWING | OPTION_INTERVAL | OPTION_FORMAT | OPTION_DURATION, ANY_REPORT, 0, 1, command_watch},
    {"run", "run [--light] [--batch] [--format F] [--output FILE] [--record FILE] -- CMD...",
     "Run a command with the adapters loaded, and watch it and its children.",
     VIEWING | OPTION_INTERVAL | OPTION_LIGHT | OPTION_BATCH | OPTION_FORMAT | OPTION_OUTPUT |
         OPTION_RECORD | OPTION_FORCE,
     ANY_REPORT, 1, INT_MAX, command_run},
    {"env", "env [--light] [--format shell|plain]",
     "Print the variables that load the adapters, for a shell, a unit or an image.",
     OPTION_LIGHT | OPTION_FORMAT, 1 << FORMAT_SHELL | 1 << FORMAT_PLAIN, 0, 0, command_env},
    {"list", "list", "List the processes that have an agent.", VIEWING, 0, 0, 0, command_list},
    {"report", "report [--format text|json|csv|prometheus] [--duration T] TARGET|FILE",
     "Print a process's totals, or a recording's.",
     VIEWING | OPTION_INTERVAL | OPTION_FORMAT | OPTION_DURATION, ANY_REPORT, 1, 1, command_report},
    {"record", "record --output FILE [--duration T] TARGET",
     "Record a process until it ends, or until Ctrl-C.",
     OPTION_INTERVAL | OPTION_OUTPUT | OPTION_DURATION | OPTION_FORCE, 0, 1, 1, command_record},
    {"replay", "replay FILE", "Play a recording in the dashboard; - is standard input.", VIEWING, 0,
     1, 1, command_replay},
    {"diff", "diff [--format text|json] [--fail-over PERCENT] A B",
     "Show what changed from one recording to another.",
     OPTION_FILTER | OPTION_FORMAT | OPTION_FAIL_OVER, TEXT_OR_JSON, 2, 2, command_diff},
    {"serve", "serve [--listen ADDR:PORT]", "Serve /metrics of every local agent to Prometheus.",
     OPTION_LISTEN | OPTION_INTERVAL, 0, 0, 0, command_serve},
};

static void print_help(const struct command *chosen)
{
    unsigned options = OPTION_HELP | OPTION_VERSION;
    if (!chosen->name)
        puts("jittop is top for JITs.\n");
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

int main(int count, char **words)
{
    program_begin();
    const struct command *command = &commands[0];
    for (size_t i = 1; count > 1 && i < COUNT_OF(commands); i++)
        if (strcmp(words[1], commands[i].name) == 0)
            command = &commands[i];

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

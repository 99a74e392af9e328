/* The subcommands. Each returns its exit status. */
#ifndef TUI_COMMANDS_H
#define TUI_COMMANDS_H

#include "tui/commands/options.h"

int command_watch(const struct options *options);
int command_replay(const struct options *options);
int command_run(const struct options *options);
int command_env(const struct options *options);
int command_list(const struct options *options);
int command_report(const struct options *options);
int command_record(const struct options *options);
int command_diff(const struct options *options);
int command_serve(const struct options *options);

#endif

/* jittop, jittop TARGET and jittop replay. */
#include "tui/commands/commands.h"

#include "tui/screen/dashboard.h"
#include "tui/sources/discovery.h"
#include "tui/sources/target.h"

#include <unistd.h>

int command_replay(const struct options *options)
{
    if (!isatty(STDOUT_FILENO)) {
        struct options as_file = *options;
        as_file.is_file = true;
        return command_report(&as_file);
    }
    struct player player;
    int status = STATUS_FAILED;
    if (player_open(&player, options->operands[0])) {
        struct events events;
        events_open(&events);
        status = dashboard_run(&(struct dashboard_setup){.sort = options->sort,
                                                         .filter = options->filter,
                                                         .source = options->source,
                                                         .events = &events,
                                                         .player = &player});
        events_close(&events);
    }
    player_close(&player);
    return status;
}

int command_watch(const struct options *options)
{
    const char *target = options->operand_count ? options->operands[0] : NULL;
    bool wants_report = options->given & (OPTION_FORMAT | OPTION_DURATION);
    if (wants_report && !target) {
        complain("--format and --duration need a process; the usage is: jittop report TARGET");
        return STATUS_USAGE;
    }
    if (wants_report || !isatty(STDOUT_FILENO))
        return target ? command_report(options) : command_list(options);
    if (target && target_is_file(target))
        return command_replay(options);

    struct events events;
    struct live live;
    events_open(&events);
    live_init(&live, &events, options->interval);
    discovery_open(&live, &(struct discovery_setup){.cpu_hz = options->cpu_hz});
    const struct process *process = target ? target_attach(&live, target) : NULL;
    int status = STATUS_FAILED;
    if (process || !target)
        status = dashboard_run(&(struct dashboard_setup){.sort = options->sort,
                                                         .filter = options->filter,
                                                         .source = options->source,
                                                         .events = &events,
                                                         .live = &live,
                                                         .stream = process ? process->stream : 0});
    discovery_close(&live);
    live_close(&live);
    events_close(&events);
    live_free(&live);
    return status;
}

/* jittop, jittop TARGET and jittop replay. */
#include "tui/commands/commands.h"

#include "tui/commands/viewer.h"
#include "tui/sources/discovery.h"
#include "tui/sources/target.h"

#include <unistd.h>

static int pass_on_signal(int status)
{
    if (status > STATUS_KILLED)
        die_of_signal(status - STATUS_KILLED);
    return status;
}

/* The columns of a host's own tables are known only once the recording has been read. */
static bool check_sort_in_recording(const struct options *options, struct player *player)
{
    if (sort_is_known(options, NULL) || player->pipe >= 0)
        return true;
    player_seek(player, NEVER);
    bool is_known = check_sort(options, &player->session);
    player_seek(player, 0);
    return is_known;
}

static int replay(const struct options *options, struct player *player)
{
    player->session.own = options->own;
    player->session.folds_ended = true;
    if (!check_sort_in_recording(options, player))
        return STATUS_USAGE;
    struct events events;
    events_open(&events);
    struct dashboard_setup setup = dashboard_setup_of(options, &events);
    setup.player = player;
    int status = dashboard_run(&setup);
    events_close(&events);
    if (status == STATUS_OK && player_is_damaged(player)) {
        complain("%s %s", player->name, player->damage);
        return STATUS_FAILED;
    }
    return status;
}

int command_replay(const struct options *options)
{
    if (!isatty(STDOUT_FILENO)) {
        struct options as_file = *options;
        as_file.is_file = true;
        return command_report(&as_file);
    }
    struct player player;
    int status =
        player_open(&player, options->operands[0]) ? replay(options, &player) : STATUS_FAILED;
    player_close(&player);
    return pass_on_signal(status);
}

int command_watch(const struct options *options)
{
    const char *target = options->operand_count ? options->operands[0] : NULL;
    bool wants_report = options->given & (OPTION_FORMAT | OPTION_OUTPUT | OPTION_DURATION |
                                          OPTION_ALL | OPTION_FROM | OPTION_TO | OPTION_FUNCTION);
    if (wants_report && !target) {
        complain("these options are for a report, which needs a process; the usage is: jittop "
                 "report TARGET");
        return STATUS_USAGE;
    }
    if (wants_report || !isatty(STDOUT_FILENO))
        return target ? command_report(options) : command_list(options);
    if (target && target_is_file(target))
        return command_replay(options);
    if (!target && !check_sort(options, NULL))
        return STATUS_USAGE;

    struct viewer viewer;
    const struct process *process = NULL;
    viewer_open(&viewer, options);
    discovery_open(&viewer.live, &(struct discovery_setup){.cpu_hz = options->cpu_hz});
    int status = target ? viewer_attach(&viewer, options, &process) : STATUS_OK;
    if (viewer.events.was_interrupted)
        status = STATUS_FAILED;
    if (status == STATUS_OK) {
        struct dashboard_setup setup = dashboard_setup_of(options, &viewer.events);
        setup.live = &viewer.live;
        setup.stream = process ? process->stream : 0;
        status = dashboard_run(&setup);
    }
    viewer_close(&viewer);
    live_free(&viewer.live);
    return pass_on_signal(status);
}

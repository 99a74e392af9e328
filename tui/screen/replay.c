#include "tui/screen/replay.h"

#define TICK (50 * MILLISECOND)

static const double speeds[] = {0.25, 0.5, 1, 2, 4, 8, 16, 60, 300, 1000};

enum { NORMAL_SPEED = 2 };

static uint64_t first_time(const struct player *player)
{
    return player->times.count ? player->times.items[0] : 0;
}

static uint64_t last_time(const struct player *player)
{
    return player->times.count ? player->times.items[player->times.count - 1] : 0;
}

uint64_t replay_length(const struct dashboard *dashboard)
{
    return last_time(dashboard->setup.player) - first_time(dashboard->setup.player);
}

uint64_t replay_elapsed(const struct dashboard *dashboard)
{
    const struct player *player = dashboard->setup.player;
    return smaller(time_between(first_time(player), player->position), replay_length(dashboard));
}

double replay_speed(const struct dashboard *dashboard)
{
    return speeds[dashboard->replay.speed];
}

void replay_change_speed(struct dashboard *dashboard, int direction)
{
    size_t *speed = &dashboard->replay.speed;
    *speed = direction > 0 ? smaller(*speed + 1, COUNT_OF(speeds) - 1) : *speed - (*speed > 0);
}

static void go_to(struct dashboard *dashboard, uint64_t position)
{
    struct player *player = dashboard->setup.player;
    size_t *played = &dashboard->replay.played, before = *played;
    uint64_t second = replay_elapsed(dashboard) / SECOND;
    position = larger(position, first_time(player));
    *played = position < player->position ? 0 : *played;
    player_seek(player, position);
    while (*played < player->times.count && player->times.items[*played] <= position)
        ++*played;
    dashboard->is_dirty |= *played != before || replay_elapsed(dashboard) / SECOND != second;
}

void replay_begin(struct dashboard *dashboard)
{
    struct player *player = dashboard->setup.player;
    dashboard->replay = (struct replay){.speed = NORMAL_SPEED, .last_turn = clock_now()};
    if (player->pipe >= 0 &&
        !events_watch(dashboard->setup.events, &dashboard->replay.pipe, player->pipe))
        while (player->pipe >= 0)
            player_read_pipe(player);
    player_survey(player);
    go_to(dashboard, 0);
}

uint64_t replay_turn(struct dashboard *dashboard)
{
    struct player *player = dashboard->setup.player;
    struct replay *replay = &dashboard->replay;
    uint64_t now = clock_now(), passed = now - replay->last_turn, position = player->position;
    replay->last_turn = now;
    if (replay->pipe.is_ready) {
        replay->pipe.is_ready = false;
        player_read_pipe(player);
        player_survey(player);
        if (player->pipe < 0)
            events_unwatch(&replay->pipe);
        dashboard->is_dirty = true;
    }
    /* While a pipe is open the clock runs on past its end, so that a sample shows as it comes. */
    if (!replay->is_paused && player->times.count > 0 && position >= first_time(player))
        position += (uint64_t)((double)passed * replay_speed(dashboard));
    bool is_over = player->pipe < 0 && position >= last_time(player);
    go_to(dashboard, is_over ? larger(last_time(player), player->position) : position);
    return replay->is_paused || is_over ? NEVER : now + TICK;
}

void replay_seek_by(struct dashboard *dashboard, int64_t nanoseconds)
{
    uint64_t elapsed = replay_elapsed(dashboard);
    elapsed = nanoseconds < 0 ? time_between((uint64_t)-nanoseconds, elapsed)
                              : smaller(elapsed + (uint64_t)nanoseconds, replay_length(dashboard));
    go_to(dashboard, first_time(dashboard->setup.player) + elapsed);
}

void replay_step(struct dashboard *dashboard, int direction)
{
    const struct player *player = dashboard->setup.player;
    size_t played = dashboard->replay.played;
    dashboard->replay.is_paused = true;
    if (direction > 0 ? played < player->times.count : played > 1)
        go_to(dashboard, player->times.items[direction > 0 ? played : played - 2]);
}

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

uint64_t replay_length(const struct replay *replay)
{
    return last_time(replay->player) - first_time(replay->player);
}

uint64_t replay_offset(const struct replay *replay, uint64_t position)
{
    return smaller(time_between(first_time(replay->player), position), replay_length(replay));
}

uint64_t replay_elapsed(const struct replay *replay)
{
    return replay_offset(replay, replay->player->position);
}

double replay_speed(const struct replay *replay)
{
    return speeds[replay->speed];
}

void replay_change_speed(struct replay *replay, int direction)
{
    size_t *speed = &replay->speed;
    *speed = direction > 0 ? smaller(*speed + 1, COUNT_OF(speeds) - 1) : *speed - (*speed > 0);
}

static void go_to(struct replay *replay, uint64_t position)
{
    struct player *player = replay->player;
    size_t *played = &replay->played, before = *played;
    uint64_t second = replay_elapsed(replay) / SECOND;
    position = larger(position, first_time(player));
    *played = position < player->position ? 0 : *played;
    player_seek(player, position);
    while (*played < player->times.count && player->times.items[*played] <= position)
        ++*played;
    replay->has_news |= *played != before || replay_elapsed(replay) / SECOND != second;
}

void replay_begin(struct replay *replay, struct player *player, struct events *events)
{
    *replay = (struct replay){.player = player, .speed = NORMAL_SPEED, .last_turn = clock_now()};
    if (player->pipe >= 0 && !events_watch(events, &replay->pipe, player->pipe))
        while (player->pipe >= 0)
            player_read_pipe(player);
    player_survey(player);
    go_to(replay, 0);
}

void replay_end(struct replay *replay)
{
    events_unwatch(&replay->pipe);
}

uint64_t replay_turn(struct replay *replay)
{
    struct player *player = replay->player;
    uint64_t now = clock_now(), passed = now - replay->last_turn, position = player->position;
    replay->last_turn = now;
    if (replay->pipe.is_ready) {
        replay->pipe.is_ready = false;
        player_read_pipe(player);
        player_survey(player);
        if (player->pipe < 0)
            events_unwatch(&replay->pipe);
        replay->has_news = true;
    }
    /* While a pipe is open the clock runs on past its end, so that a sample shows as it comes. */
    if (!replay->is_paused && player->times.count > 0 && position >= first_time(player))
        position += (uint64_t)((double)passed * replay_speed(replay));
    bool is_over = player->pipe < 0 && position >= last_time(player);
    go_to(replay, is_over ? larger(last_time(player), player->position) : position);
    return replay->is_paused || is_over ? NEVER : now + TICK;
}

void replay_toggle_pause(struct replay *replay)
{
    replay->is_paused ^= true;
    replay->last_turn = clock_now();
}

void replay_seek_by(struct replay *replay, int64_t nanoseconds)
{
    uint64_t elapsed = replay_elapsed(replay);
    elapsed = nanoseconds < 0 ? time_between((uint64_t)-nanoseconds, elapsed)
                              : smaller(elapsed + (uint64_t)nanoseconds, replay_length(replay));
    go_to(replay, first_time(replay->player) + elapsed);
}

void replay_step(struct replay *replay, int direction)
{
    const struct player *player = replay->player;
    size_t played = replay->played;
    replay->is_paused = true;
    if (direction > 0 ? played < player->times.count : played > 1)
        go_to(replay, player->times.items[direction > 0 ? played : played - 2]);
}

void replay_mark(struct replay *replay, uint64_t position)
{
    replay->player->marked = position;
    replay->range_start = replay->range_end = 0;
}

void replay_mark_range(struct replay *replay)
{
    /* A range can begin and end only at an update, so a mark goes to the one that is shown. */
    const struct player *player = replay->player;
    uint64_t here = replay->played ? player->times.items[replay->played - 1] : player->position,
             there = replay->range_start;
    if (!there || replay->range_end || here == there) {
        replay->range_start = here;
        replay->range_end = 0;
        return;
    }
    replay->player->marked = replay->range_start = smaller(here, there);
    replay->range_end = larger(here, there);
    replay->is_paused = true;
    replay->played = 0;
    player_seek(replay->player, 0);
    go_to(replay, replay->range_end);
}

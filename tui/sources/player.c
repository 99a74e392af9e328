#include "tui/sources/player.h"

#include "tui/base/program.h"
#include "tui/sources/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 64 * 1024 };

void player_read_pipe(struct player *player)
{
    char bytes[CHUNK];
    poll(&(struct pollfd){player->pipe, POLLIN, 0}, 1, -1);
    ssize_t size = read(player->pipe, bytes, sizeof bytes);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    player->error = size < 0 ? errno : write_all(player->file, bytes, (size_t)size);
    if (size <= 0 || player->error)
        player->pipe = -1;
}

/* What follows the last check sum that was right is not shown, unless nothing else is left. */
static void note_damage(struct player *player, const struct playback *playback, bool is_at_end)
{
    const char *damage = playback_damage(playback, is_at_end);
    if (!damage || player->damage)
        return;
    player->limit = playback->has_sound_sample ? (off_t)playback->sound_size : 0;
    player->damage =
        xasprintf(player->limit ? "is damaged (%s); showing what comes before that"
                                : "is damaged (%s); showing what can be read, which may be wrong",
                  damage);
}

/* Returns the time of the first sample after `until`, or 0 at the end of what there is. */
static uint64_t advance(struct player *player, struct pass *pass, struct session *session,
                        uint64_t until)
{
    char bytes[CHUNK];
    uint64_t next;
    while (!(next = playback_advance(&pass->playback, session, until))) {
        size_t wanted = sizeof bytes;
        if (player->limit)
            wanted = player->limit > pass->offset
                         ? smaller(wanted, (size_t)(player->limit - pass->offset))
                         : 0;
        ssize_t size = pread(player->file, bytes, wanted, pass->offset);
        player->error = size < 0 ? errno : player->error;
        note_damage(player, &pass->playback, size == 0 && player->pipe < 0);
        if (size <= 0 || pass->playback.refusal || playback_damage(&pass->playback, false))
            break;
        pass->offset += size;
        playback_feed(&pass->playback, bytes, (size_t)size);
    }
    return next;
}

static bool check_header(struct player *player, const char *path)
{
    struct playback trial = {0};
    char header[RECORDING_HEADER];
    ssize_t size;
    while ((size = pread(player->file, header, sizeof header, 0)) >= 0 && size < RECORDING_HEADER &&
           player->pipe >= 0)
        player_read_pipe(player);
    if (size < 0 || player->error)
        return complain("cannot read %s: %s", player->name,
                        strerror(size < 0 ? errno : player->error));
    playback_feed(&trial, header, (size_t)size);
    bool is_good = !trial.refusal && size == RECORDING_HEADER;
    const struct packing *packing = recording_packing(&trial);
    if (packing)
        complain("%s is compressed with %s; unpack it, or open it with \"%s %s | jittop report -\"",
                 player->name, packing->format, packing->command, path);
    else if (trial.refusal)
        complain("%s %s", player->name, trial.refusal);
    else if (!is_good)
        complain("%s %s, so it is no jittop recording", player->name,
                 size ? "is cut short within its header" : "is empty");
    playback_free(&trial);
    return is_good;
}

bool player_open(struct player *player, const char *path)
{
    bool is_input = strcmp(path, "-") == 0;
    *player = (struct player){.name = is_input ? "standard input" : path, .pipe = -1};
    if (is_input && isatty(STDIN_FILENO))
        return complain("standard input is a terminal; pipe a recording in, or name a file");
    struct stat status;
    player->file = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (player->file < 0 || fstat(player->file, &status) != 0)
        return complain("cannot open %s: %s", player->name, strerror(errno));
    if (!S_ISREG(status.st_mode)) {
        player->pipe = player->file;
        if ((player->file = temporary_file()) < 0)
            return complain("cannot make a temporary file for %s: %s", player->name,
                            strerror(errno));
    }
    return check_header(player, is_input ? "FILE" : path);
}

void player_survey(struct player *player)
{
    uint64_t time = player->times.count ? player->times.items[player->times.count - 1] : 0;
    while ((time = advance(player, &player->survey, NULL, time)))
        PUSH(player->times) = time;
}

static void play_to(struct player *player, uint64_t position)
{
    bool is_at_end = advance(player, &player->pass, &player->session, position) == 0;
    if (is_at_end && player->pipe < 0)
        session_cut(&player->session);
    player->position = position;
}

static bool has_played_damage(const struct player *player)
{
    return player->limit && player->pass.offset > player->limit;
}

static void rewind_to_start(struct player *player)
{
    session_free(&player->session);
    playback_free(&player->pass.playback);
    player->pass.offset = 0;
    player->position = 0;
}

void player_seek(struct player *player, uint64_t position)
{
    if (position < player->position || has_played_damage(player))
        rewind_to_start(player);
    if (player->position < player->marked && player->marked <= position) {
        play_to(player, player->marked);
        session_mark(&player->session, true);
    }
    play_to(player, position);
}

char *player_shortfall(const struct player *player, const struct pass *pass)
{
    if (player->error)
        return xasprintf("could not be read to its end: %s", strerror(player->error));
    if (player->damage)
        return xstrdup(player->damage);
    return player->pipe < 0 && !playback_is_whole(&pass->playback)
               ? xstrdup("is cut short; showing it up to its last whole frame")
               : NULL;
}

bool player_load(struct player *player)
{
    while (player->pipe >= 0)
        player_read_pipe(player);
    player_seek(player, NEVER);
    if (has_played_damage(player))
        player_seek(player, NEVER);
    char *shortfall = player_shortfall(player, &player->pass);
    bool is_whole = !shortfall || complain("%s %s", player->name, shortfall);
    free(shortfall);
    return is_whole;
}

/* The mean time between the samples of the stream that has most. */
static uint64_t usual_interval(const struct session *session)
{
    const struct source *longest = &(struct source){.sample_count = 1};
    for (size_t i = 0; i < session->processes.count; i++)
        for (enum source_kind kind = 0; kind < SOURCES; kind++)
            if (session->processes.items[i]->transport.sources[kind].sample_count >
                longest->sample_count)
                longest = &session->processes.items[i]->transport.sources[kind];
    return time_between(longest->first_time, longest->time) / larger(longest->sample_count - 1, 1);
}

/* Returns the family's CPU time up to the position, and leaves every process counting from there.
 */
static uint64_t begin_part(struct player *player, uint64_t position)
{
    struct session *session = &player->session;
    play_to(player, position);
    session_mark(session, true);
    for (size_t i = 0; i < session->processes.count; i++)
        findings_drop_cleared(&session->processes.items[i]->findings);
    return session->spent;
}

bool player_narrow(struct player *player, uint64_t from, uint64_t to)
{
    struct session *session = &player->session;
    uint64_t interval = usual_interval(session);
    player_survey(player);
    uint64_t first = player->times.count ? player->times.items[0] : 0,
             length =
                 player->times.count ? player->times.items[player->times.count - 1] - first : 0;
    if (from >= length)
        return complain("%s lasts only %s; give an earlier --from", player->name,
                        format_duration(length).text);
    uint64_t start = from ? first + from + interval / 2 : 0;
    rewind_to_start(player);
    session->folds_ended = false; /* Those that ended before the part are dropped instead. */
    uint64_t spent = from ? begin_part(player, start) : 0;
    play_to(player, to ? first + to + interval / 2 : NEVER);
    session->spent -= spent;
    for (size_t i = session->processes.count; i-- > 0;)
        if (session->processes.items[i]->time <= start)
            session_drop(session, i);
    return session->processes.count > 0 ||
           complain("%s has no sample in that part; it has one about every %s", player->name,
                    format_duration(interval).text);
}

void player_close(struct player *player)
{
    playback_free(&player->survey.playback);
    playback_free(&player->pass.playback);
    session_free(&player->session);
    free(player->times.items);
    free(player->damage);
}

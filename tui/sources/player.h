/* Plays a recording into a session, up to any moment. Going back plays it again from the start,
 * which is fast enough and keeps no snapshots. A pipe is copied to a file as it is read. */
#ifndef TUI_PLAYER_H
#define TUI_PLAYER_H

#include "tui/sources/events.h"
#include "tui/sources/recordings/recording_file.h"

struct pass {
    struct playback playback;
    off_t offset;
};

struct player {
    const char *name;
    int file;
    int pipe; /* -1 once it has ended, or if there is none */
    int error;
    char *damage; /* what is wrong with its bytes, as it completes "FILE ..."; or NULL */
    off_t limit;  /* from where its bytes are not to be believed, or 0 */

    struct pass survey;     /* runs ahead, and only notes the times of samples */
    VECTOR(uint64_t) times; /* ascending */
    struct pass pass;
    struct session session;
    uint64_t position;
    uint64_t marked; /* the position of the viewer's own reset, or 0 */
};

/* Says why not, if this is no recording that we can read. "-" is standard input. */
bool player_open(struct player *player, const char *path);

/* Copies what the pipe has now, waiting if that is nothing. */
void player_read_pipe(struct player *player);

/* Brings `times` up to date. */
void player_survey(struct player *player);

void player_seek(struct player *player, uint64_t position);

/* An allocated message if the recording is not whole, as far as a pass has got; else NULL. */
char *player_shortfall(const struct player *player, const struct pass *pass);

/* A recording that was only cut short is not damaged. */
static inline bool player_is_damaged(const struct player *player)
{
    return player->damage || player->error;
}

/* Plays all of it. It says so, and returns false, if the end is missing. */
bool player_load(struct player *player);

/* After that, leaves only what happened between the samples nearest to two times, which count from
 * the first sample. A `to` of 0 is the end. Says why not, if there is nothing between them. */
bool player_narrow(struct player *player, uint64_t from, uint64_t to);

void player_close(struct player *player);

#endif

/* What the commands that watch or report share: the steps from their options to the layers below.
 */
#ifndef TUI_VIEWER_H
#define TUI_VIEWER_H

#include "tui/commands/report_file.h"
#include "tui/screen/dashboard.h"
#include "tui/sources/player.h"

struct viewer {
    struct events events;
    struct live live;
};

void viewer_open(struct viewer *viewer, const struct options *options);

/* Attaches to the operand, once discovery is open. Returns an exit status, having said why if that
 * is not STATUS_OK, and sets `first` to the first process. */
int viewer_attach(struct viewer *viewer, const struct options *options,
                  const struct process **first);

/* Leaves every process. The session stays until live_free. False if a recording failed. */
bool viewer_close(struct viewer *viewer);

/* Plays a recording, or the part that was asked for, and clears `is_whole` if its end is missing.
 * Returns an exit status, having said why if that is not STATUS_OK. Either way, close the player.
 */
int load_recording(struct player *player, const char *path, const struct options *options,
                   bool *is_whole);

/* Whether --sort names a column of a built-in table, or of one in the session, which may be NULL.
 */
bool sort_is_known(const struct options *options, const struct session *session);

/* The same, and it says so if not. */
bool check_sort(const struct options *options, const struct session *session);

struct dashboard_setup dashboard_setup_of(const struct options *options, struct events *events);

/* Reports on the finder's session. With `has_rates`, its last window is the time that was watched.
 * Says why not, if the report cannot be written. */
bool write_report(struct source_finder *finder, const struct options *options,
                  struct report_file *file, bool has_rates);

#endif

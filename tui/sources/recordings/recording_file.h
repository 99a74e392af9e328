/* A recording on its way to a file. */
#ifndef TUI_RECORDING_FILE_H
#define TUI_RECORDING_FILE_H

#include "tui/model/sessions/recording.h"

struct recording_file {
    bool is_open;
    int file;
    const char *name;
    bool is_name_a_path;
    struct recorder recorder;
    uint64_t size;
    /* What a pipe has no room for waits in a temporary file, so that a slow reader stalls nobody.
     */
    bool is_pipe;
    int spool;
    uint64_t spooled, sent;
    int error; /* of the first write that failed; none is tried after it */
};

/* Whether a regular file begins as a recording does, of any format. */
bool path_is_recording(const char *path);

/* Only its owner may read the file. Says why not, if it cannot be made. "-" is standard output. */
bool recording_file_create(struct recording_file *recording, const char *path, bool may_overwrite);

/* On a file without a name, to be read back. */
bool recording_file_create_temporary(struct recording_file *recording);

/* Writes what has been recorded, with its check sum. It never waits for a reader. */
void recording_file_flush(struct recording_file *recording);

static inline bool recording_file_is_behind(const struct recording_file *recording)
{
    return recording->is_open && !recording->error && recording->sent < recording->spooled;
}

/* Ends the recording, waits until it is all written, and says so if some of it was lost. */
bool recording_file_close(struct recording_file *recording);

/* Closes it without a word, and removes a file that holds no frame. */
void recording_file_discard(struct recording_file *recording);

#endif

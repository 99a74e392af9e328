/* A recording on its way to a file. */
#ifndef TUI_TAPE_H
#define TUI_TAPE_H

#include "tui/model/recording.h"

struct tape {
    bool is_open;
    int file;
    const char *name;
    bool is_name_a_path;
    struct recorder recorder;
    uint64_t size;
    int error; /* of the first write that failed; none is tried after it */
};

/* Says why not, if it cannot. "-" is standard output. */
bool tape_create(struct tape *tape, const char *path, bool may_overwrite);

/* On a file without a name, to be read back. */
bool tape_create_temporary(struct tape *tape);

void tape_flush(struct tape *tape);

/* Ends the recording, and says so if some of it was lost. */
bool tape_close(struct tape *tape);

/* Closes it without a word, and removes a file that holds no frame. */
void tape_discard(struct tape *tape);

/* A descriptor, or -1. */
int temporary_file(void);

/* Waits where the descriptor does not. Returns 0 or an errno. */
int write_all(int descriptor, const char *bytes, size_t size);

#endif

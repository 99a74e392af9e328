/* Reads the source files that a process's rows and findings name.
 *
 * The name comes from the process, so it is not trusted. The file of a process on this machine is
 * read with the rights of its user, and under its root. For any other process, such as one in a
 * recording, nothing outside the folder of --source is ever opened. */
#ifndef TUI_SOURCE_FILE_H
#define TUI_SOURCE_FILE_H

#include "tui/model/sessions/session.h"
#include "tui/sources/source_owner.h"

/* With the first two fields set and the rest zero, it is ready for use on a recording. */
struct source_finder {
    const struct session *session;
    const char *folder; /* of --source, or NULL */
    VECTOR(struct source_owner) owners;
    struct map owner_of_stream;
};

/* Says that a stream is of a process on this machine. Call it as early as possible, since the
 * process must still be there. */
void source_finder_add(struct source_finder *finder, uint64_t stream, pid_t pid);
void source_finder_free(struct source_finder *finder);

struct line_span {
    uint32_t start, end; /* without what ends it */
};

struct source_file {
    char *problem; /* a sentence with the cause and the next step; NULL if the file was read */
    char *path;    /* where it was found */
    bool is_newer; /* than the process, so its lines may have moved */
    const char *encoding; /* such as "UTF-16" if that is the problem, or NULL */
    char *bytes;
    VECTOR(struct line_span) line_ends; /* so `line_ends.count` is the number of lines */
};

/* Returns false, and sets `problem`, if the file cannot be had. Either way it must be freed. For a
 * sum of processes, it is read for one of them that names it. */
bool source_file_read(struct source_file *file, struct source_finder *finder,
                      const struct process *process, const char *name);

/* A line, counted from 1, in the form of any text from a host: valid UTF-8, and cut at TEXT_LIMIT.
 * Its tabs are expanded. NULL if there is no such line. */
const char *source_file_line(const struct source_file *file, uint64_t number, char room[TEXT_ROOM]);

void source_file_free(struct source_file *file);

#endif

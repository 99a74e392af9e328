/* Which files of two recordings are the same, though the project was run from two folders. */
#ifndef TUI_FILE_MATCHING_H
#define TUI_FILE_MATCHING_H

#include "tui/base/paths.h"
#include "tui/model/sessions/session.h"

/* Each side's files are matched to those of the sides before it. */
struct file_matching {
    struct texts known;        /* the paths that stand for the others */
    struct texts side;         /* the present side's paths */
    VECTOR(uint32_t) known_as; /* by text of `side`: the text in `known` */
};

/* Makes this session's files the present side. */
void file_matching_take(struct file_matching *matching, const struct session *session);

/* The path that stands for a file of the present side, on every side. */
const char *file_matching_get(const struct file_matching *matching, const char *file);

/* An allocated copy of a label such as "ci-1/app.lua:3" without the folders of the row's file. */
char *label_without_folders(const char *label, const char *file);

void file_matching_free(struct file_matching *matching);

#endif

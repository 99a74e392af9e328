/* A command line may hold passwords, tokens and code, so only its harmless words are kept. */
#ifndef TUI_ARGUMENTS_H
#define TUI_ARGUMENTS_H

#include "tui/model/sessions/session.h"

/* An allocated copy with the program, what names the process, and the options before that name that
 * match `jit_options`: shell patterns joined by "|", or NULL. "..." stands for words that are
 * missing. `pid` is the process whose files the words may name, or 0 in a recording. */
char *arguments_hide(const char *command, const char *jit_options, pid_t pid);

/* Appends a copy of a frame that has this text as its field "command". */
void frame_put_command(struct buffer *out, const struct frame *frame, const char *command);

/* Hides the arguments of every process, for a recording that may have kept them all. */
void session_hide_arguments(struct session *session);

#endif

/* A message arrives in pieces, as a format and its arguments: over a hundred of them for one exit.
 * Formatting those would be most of an exit's cost, so we pick out two values and format none. */
#include "log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum awaiting { FIRST_PIECE, CODE_BLOCK, ID_PREFIX, ID, NOTHING };

/* The message that a thread is printing. */
struct message {
    unsigned depth; /* begin and end nest */
    enum awaiting awaiting;
    bool is_exit;
    struct exit exit;
    struct stream *passed_to; /* the original log, begun; NULL while the message is only ours */
    char *site;               /* the text of a new site, whose first exit comes next */
};

/* Other models cost a call for each piece, and may allocate while the VM reports a crash. */
static _Thread_local struct message current __attribute__((tls_model("initial-exec")));

static bool is_format(const char *format, char conversion)
{
    return format[0] == '%' && format[1] == conversion && format[2] == '\0';
}

static const char *piece_text(const char *format, va_list arguments)
{
    const char *text = is_format(format, 's') ? va_arg(arguments, const char *) : NULL;
    return text ? text : "";
}

static void read_code_message(const struct log *log, const char *message)
{
    int saved_errno = errno;
    struct compilation compilation;
    log->listener.code_made(log->listener.data, strlen(message));
    if (describes_site(message)) {
        free(current.site);
        current.site = strdup(message);
    } else if (parse_compilation(message, &compilation)) {
        log->listener.compiled(log->listener.data, &compilation);
    }
    errno = saved_errno;
}

/* Other options, such as dumpDisassembly, print the same heading with the code after it. */
static bool is_bare_heading(const char *text)
{
    static const char ending[] = " bytes.\n";
    size_t length = strlen(text);
    return length >= strlen(ending) && !strcmp(text + length - strlen(ending), ending);
}

/* Returns whether the user would have seen this message without us. */
static bool read_first_piece(const struct log *log, const char *text)
{
    if (!strcmp(text, EXIT_MESSAGE)) {
        current.awaiting = CODE_BLOCK;
        current.is_exit = true;
        current.exit = (struct exit){0};
        return log->user_wants_exits;
    }
    current.awaiting = NOTHING;
    if (strncmp(text, CODE_MESSAGE, strlen(CODE_MESSAGE)) != 0)
        return true;
    read_code_message(log, text + strlen(CODE_MESSAGE));
    return log->user_wants_code || !is_bare_heading(text);
}

/* `Speculation failure in NAME:[CODE_BLOCK->...] @ exit #ID (bc#0, BadType) with ...` */
static void read_piece(const struct log *log, const char *format, va_list arguments)
{
    switch (current.awaiting) {
    case FIRST_PIECE:
        if (read_first_piece(log, piece_text(format, arguments)))
            current.passed_to = log->methods.begin(log->original);
        break;
    case CODE_BLOCK:
        if (is_format(format, 'p')) {
            current.exit.code_block = (uintptr_t)va_arg(arguments, void *);
            current.exit.name_length -= strlen(":[");
            current.awaiting = ID_PREFIX;
        } else if (current.site) {
            current.exit.name_length += (size_t)vsnprintf(NULL, 0, format, arguments);
        }
        break;
    case ID_PREFIX:
        if (!strcmp(piece_text(format, arguments), EXIT_ID_PREFIX))
            current.awaiting = ID;
        break;
    case ID:
        if (is_format(format, 'u') || is_format(format, 'd')) {
            current.exit.id = va_arg(arguments, unsigned);
            current.awaiting = NOTHING;
        }
        break;
    case NOTHING:
        break;
    }
}

/* Kept out of line, so that later exits do without its kilobytes of stack. */
__attribute__((noinline)) static void announce_site(const struct log *log, const struct exit *exit)
{
    int saved_errno = errno;
    char *text = current.site;
    current.site = NULL;
    struct site site;
    bool readable = parse_site(text, exit, &site);
    free(text);
    log->listener.site_made(log->listener.data, exit, readable ? &site : NULL);
    errno = saved_errno;
}

static struct stream *log_begin(struct stream *stream)
{
    current.depth++;
    return stream;
}

/* The message is over before the listener runs, which may call code that logs. */
static void finish_message(const struct log *log)
{
    struct message message = current;
    current = (struct message){.site = message.site};
    if (message.passed_to)
        log->methods.end(log->original);
    if (!message.is_exit)
        return;
    if (message.awaiting != NOTHING)
        message.exit = (struct exit){0};
    if (message.site)
        announce_site(log, &message.exit);
    log->listener.exited(log->listener.data, &message.exit);
}

static void log_end(struct stream *stream)
{
    if (--current.depth == 0)
        finish_message((struct log *)stream);
}

/* A piece outside begin and end, from dataLogF, is a message of its own. */
__attribute__((noinline)) static void take_piece(struct stream *stream, const char *format,
                                                 va_list arguments)
{
    log_begin(stream);
    va_list copy;
    va_copy(copy, arguments);
    read_piece((struct log *)stream, format, copy);
    va_end(copy);
    if (current.passed_to)
        stream_print(current.passed_to, format, arguments);
    log_end(stream);
}

static void log_print(struct stream *stream, const char *format, va_list arguments)
{
    if (current.awaiting != NOTHING || current.passed_to)
        take_piece(stream, format, arguments);
}

static void log_flush(struct stream *stream)
{
    struct log *log = (struct log *)stream;
    log->methods.flush(log->original);
}

const struct stream_methods log_methods = {
    .print = log_print,
    .flush = log_flush,
    .begin = log_begin,
    .end = log_end,
};

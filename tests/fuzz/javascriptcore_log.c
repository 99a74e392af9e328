/* Feeds the JavaScriptCore adapter's log with pieces of messages, as the VM would print them.
 *
 * An input is pieces separated by NUL bytes. A piece's first letter says how the rest is printed:
 * `s` as a string, `l` with a length, `p` as a pointer, `u` as a number; `(` and `)` begin and end
 * a message. Every string also goes to the readers of statistics and of bytecode. */
#include "../../agent/adapters/javascriptcore/inside/log.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Stands for the VM's own log, which has a lock. */
struct original {
    struct stream stream;
    int locked;
    size_t pieces;
};

static void original_print(struct stream *stream, const char *format, va_list arguments)
{
    (void)format;
    (void)arguments;
    require(((struct original *)stream)->locked == 1);
    ((struct original *)stream)->pieces++;
}

static struct stream *original_begin(struct stream *stream)
{
    ((struct original *)stream)->locked++;
    return stream;
}

static void original_end(struct stream *stream)
{
    ((struct original *)stream)->locked--;
}

static const struct stream_methods original_methods = {
    .print = original_print, .begin = original_begin, .end = original_end};

static void code_made(void *data, size_t message_size)
{
    (void)data;
    (void)message_size;
}

static void compiled(void *data, const struct compilation *compilation)
{
    (void)data;
    require(compilation->tier < TIERS && memchr(compilation->function.name, 0, LABEL_SIZE));
}

static void site_made(void *data, const struct exit *exit, const struct site *site)
{
    (void)data;
    (void)exit;
    if (!site)
        return;
    require(site->tier == TIER_DFG || site->tier == TIER_FTL);
    require(site->kind[0] && memchr(site->kind, 0, WORD_SIZE));
    require(memchr(site->origin, 0, LABEL_SIZE) && memchr(site->compiled.name, 0, LABEL_SIZE));
    require(strstr(site->origin, " bc#") || strlen(site->origin) == LABEL_SIZE - 1);
}

static void exited(void *data, const struct exit *exit)
{
    (void)data;
    (void)exit;
}

__attribute__((format(printf, 2, 3))) static void print(struct log *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_methods.print(&log->stream, format, arguments);
    va_end(arguments);
}

static void read_as_other_text(const char *text)
{
    struct profile profile;
    for (const char *rest = text; parse_profile(&rest, &profile);)
        require(profile.name[0] && memchr(profile.name, 0, WORD_SIZE));
    struct instruction instruction;
    for (const char *rest = text; parse_instruction(&rest, &instruction);)
        require(instruction.opcode[0] && memchr(instruction.opcode, 0, WORD_SIZE));
}

/* Returns whether it printed something. */
static bool play_piece(struct log *log, const char *piece, unsigned *depth)
{
    switch (piece[0]) {
    case '(':
        log_methods.begin(&log->stream);
        ++*depth;
        return false;
    case ')':
        if (*depth > 0) {
            log_methods.end(&log->stream);
            --*depth;
        }
        return false;
    case 's':
        read_as_other_text(piece + 1);
        print(log, "%s", piece + 1);
        return true;
    case 'l':
        print(log, "%.*s", (int)strlen(piece + 1), piece + 1);
        return true;
    case 'p':
        print(log, "%p", (void *)strtoull(piece + 1, NULL, 16));
        return true;
    case 'u':
        print(log, "%u", (unsigned)strtoul(piece + 1, NULL, 10));
        return true;
    default:
        return false;
    }
}

/* Returns how many pieces were kept from the original log. */
static size_t play(const char *input, size_t size, bool user_wants_all)
{
    static const struct stream_table table = {{[PRINT_SLOT] = (void (*)(void))original_print}};
    struct original original = {.stream = {&table}};
    struct log log = {
        .original = &original.stream,
        .methods = original_methods,
        .user_wants_code = user_wants_all,
        .user_wants_exits = user_wants_all,
        .listener = {code_made, compiled, site_made, exited, NULL},
    };
    unsigned depth = 0;
    size_t printed = 0;

    for (size_t offset = 0; offset < size;) {
        /* A copy of its own, so that reading past either end of a piece is caught. */
        char *piece = strndup(input + offset, size - offset);
        require(piece);
        printed += play_piece(&log, piece, &depth);
        offset += strlen(piece) + 1;
        free(piece);
    }
    for (; depth > 0; depth--)
        log_methods.end(&log.stream);
    size_t kept = printed - original.pieces;

    print(&log, "%s", EXIT_MESSAGE); /* uses up a site that is still waiting */
    require(original.locked == 0);
    return kept;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool may_be_ours = memmem(data, size, CODE_MESSAGE, strlen(CODE_MESSAGE)) ||
                       memmem(data, size, EXIT_MESSAGE, strlen(EXIT_MESSAGE));
    require(play((const char *)data, size, false) == 0 || may_be_ours);
    require(play((const char *)data, size, true) == 0);
    return 0;
}

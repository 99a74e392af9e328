#include "tui/sources/arguments.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define OMISSION "..."

enum { LONGEST_EXTENSION = 4, LONGEST_FLAG = 4, TITLE_WORDS = 2 };

static bool matches(const char *patterns, const char *word)
{
    return patterns && matches_any(patterns, strlen(patterns), word);
}

static bool mentions_secret(const char *word)
{
    static const char *const signs[] = {"pass", "pwd", "secret", "token", "key", "auth", "cred"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strcasestr(word, signs[i]))
            return true;
    return false;
}

/* The protocol does not tell where a value with spaces ends, so nothing after these is kept. */
static bool begins_private_value(const char *option)
{
    return matches("-[ep]|-[a-z]e|--eval*|--print*", option) || strpbrk(option, "'\"(") ||
           (!strchr(option, '=') && mentions_secret(option));
}

/* A path from the root or the working folder, a file with an extension, or a qualified class. */
static bool is_name(const char *word)
{
    const char *dot = strrchr(word, '.');
    if (strpbrk(word, "()[]{}|$:=;,'\"?&") || matches("[!/]*@*", word))
        return false;
    if (matches("/*|./*|../*|bin/*", word))
        return true;
    size_t length = dot ? strlen(dot + 1) : 0;
    if (length == 0 || !isalpha((unsigned char)dot[1]))
        return false;
    return islower((unsigned char)dot[1])
               ? length <= LONGEST_EXTENSION
               : islower((unsigned char)*word) && !word[strspn(word, LETTERS "0123456789._")] &&
                     !matches("eyJ*", word); /* as every JSON web token begins */
}

static bool is_jit_option(const char *word, const char *jit_options)
{
    return matches(jit_options, word) && !matches("*://*|*@*", word) &&
           !(strchr(word, '=') && mentions_secret(word));
}

typedef VECTOR(const char *) word_list;

/* A server gives each of its processes a title, as in "nginx: worker process". */
static void keep_title(word_list *kept, const word_list *words)
{
    for (size_t i = 1;
         i < words->count && i <= TITLE_WORDS && !words->items[i][strspn(words->items[i], LETTERS)];
         i++)
        PUSH(*kept) = words->items[i];
}

/* The name is the first word after the options and their values, as process_name takes it. */
static void keep_options_and_name(word_list *kept, const word_list *words, const char *jit_options)
{
    const char *option = NULL; /* the word before, if that is one */
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        if (*word == '-' && is_jit_option(word, jit_options)) {
            PUSH(*kept) = word;
        } else if (*word != '-' && is_name(word)) {
            /* A flag such as -jar says what the name is. */
            if (option && option != kept->items[kept->count - 1] &&
                strlen(option) <= LONGEST_FLAG && !option[strspn(option, "-" LETTERS)])
                PUSH(*kept) = option;
            PUSH(*kept) = word;
            return;
        } else if (*word == '-' ? begins_private_value(word) : !option) {
            return;
        }
        option = *word == '-' ? word : NULL;
    }
}

char *arguments_hide(const char *command, const char *jit_options)
{
    char *copy = xstrdup(command), *rest, *result = xstrdup("");
    word_list words = {0}, kept = {0};
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        PUSH(words) = word;
    if (words.count > 0 && !matches("*://*|*=*", words.items[0])) {
        PUSH(kept) = words.items[0];
        if (matches("*:", words.items[0]))
            keep_title(&kept, &words);
        else
            keep_options_and_name(&kept, &words, jit_options);
    }
    if (kept.count < words.count)
        PUSH(kept) = OMISSION;
    for (size_t i = 0; i < kept.count; i++)
        replace_text(&result, xasprintf("%s%s%s", result, i ? " " : "", kept.items[i]));
    free(words.items);
    free(kept.items);
    free(copy);
    return result;
}

static int append(void *out, const char *bytes, size_t size)
{
    buffer_append(out, bytes, size);
    return 0;
}

void frame_put_command(struct buffer *out, const struct frame *frame, const char *command)
{
    msgpack_packer packer = {out, append};
    const msgpack_object_map *fields = &frame->map->via.map;
    size_t count = 1, start = out->size;
    for (size_t i = 0; i < fields->size; i++)
        count += !is_text(&fields->ptr[i].key, "command");
    buffer_append(out, (char[FRAME_HEADER]){0}, FRAME_HEADER);
    pack_map(out, count);
    for (size_t i = 0; i < fields->size; i++) {
        if (!is_text(&fields->ptr[i].key, "command")) {
            msgpack_pack_object(&packer, fields->ptr[i].key);
            msgpack_pack_object(&packer, fields->ptr[i].val);
        }
    }
    pack_text(out, "command");
    pack_text(out, command);
    uint32_t size = htonl((uint32_t)(out->size - start - FRAME_HEADER));
    if (!out->failed)
        memcpy(out->data + start, &size, sizeof size);
}

void session_hide_arguments(struct session *session)
{
    for (size_t i = 0; i < session->processes.count; i++) {
        struct process *process = session->processes.items[i];
        if (!process->command)
            continue;
        char *command = arguments_hide(process->command, process->jit_options);
        process->command = process_keep_text(process, command);
        free(command);
    }
}

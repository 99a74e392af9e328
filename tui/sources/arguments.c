#include "tui/sources/arguments.h"

#include "tui/sources/processes/proc.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define LETTERS SMALL_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define OMISSION "..."

/* The values of these options look like a name, but the name is yet to come. */
#define CLASS_PATHS "-cp|-classpath|--class-path"
#define LIBRARY_PATHS "-I|-r|--require|--import"

#define SCRIPTS "*.js|*.[cm]js|*.ts|*.lua|*.r[bu]|*.php|*.phar|*.[jw]ar|*.java|*.dll|*.py"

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

static bool is_made_of(const char *word, const char *characters)
{
    return !word[strspn(word, characters)];
}

/* A path or a file with an extension. A random token has capitals. */
static bool looks_like_file(const char *word)
{
    const char *dot = strrchr(word, '.');
    return matches("/*|./*|../*", word) ||
           (strchr(word, '/') && is_made_of(word, SMALL_LETTERS "/._-@")) ||
           (dot && islower((unsigned char)dot[1]) && strlen(dot + 1) <= LONGEST_EXTENSION);
}

/* A secret may look like a path, so only a script's extension or the file itself proves one. */
static bool is_file(const char *word, pid_t pid)
{
    return !strpbrk(word, "()[]{}|$:=;,'\"?&+") && !matches("*[!/]@*", word) &&
           (matches(SCRIPTS, word) ||
            (looks_like_file(word) && (!pid || proc_has_file(pid, word))));
}

static bool is_class(const char *word, const char *option, bool has_class_path)
{
    const char *dot = strrchr(word, '.');
    if (!dot)
        return has_class_path && !option && isupper((unsigned char)*word) &&
               is_made_of(word, LETTERS);
    return islower((unsigned char)*word) && isupper((unsigned char)dot[1]) &&
           is_made_of(word, LETTERS "0123456789._") &&
           !matches("eyJ*", word) && /* as every JSON web token begins */
           (!option || !matches("--*|-?", option) || strchr(option, '='));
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
    for (size_t i = 1; i < words->count && i <= TITLE_WORDS && is_made_of(words->items[i], LETTERS);
         i++)
        PUSH(*kept) = words->items[i];
}

/* Keeps a word, and before it a flag such as -jar that says what it is. */
static void keep_with_flag(word_list *kept, const char *option, const char *word)
{
    if (option && option != kept->items[kept->count - 1] && strlen(option) <= LONGEST_FLAG &&
        is_made_of(option, "-" LETTERS))
        PUSH(*kept) = option;
    PUSH(*kept) = word;
}

/* The name is the first word after the options and their values, as process_name takes it. */
static void keep_options_and_name(word_list *kept, const word_list *words, const char *jit_options,
                                  pid_t pid)
{
    const char *option = NULL; /* the word before, if that is one */
    bool has_class_path = false;
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        bool is_option = *word == '-';
        if (is_jit_option(word, jit_options)) {
            keep_with_flag(kept, is_option ? NULL : option, word);
        } else if (!is_option && option && matches(CLASS_PATHS "|" LIBRARY_PATHS, option)) {
            has_class_path |= matches(CLASS_PATHS, option);
            PUSH(*kept) = option;
            PUSH(*kept) = OMISSION;
        } else if (!is_option && (is_file(word, pid) || is_class(word, option, has_class_path))) {
            keep_with_flag(kept, option, word);
            return;
        } else if (is_option ? begins_private_value(word) : !option) {
            return;
        }
        option = is_option ? word : NULL;
    }
}

char *arguments_hide(const char *command, const char *jit_options, pid_t pid)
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
            keep_options_and_name(&kept, &words, jit_options, pid);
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
        char *command = arguments_hide(process->command, process->jit_options, 0);
        process->command = process_keep_text(process, command);
        free(command);
    }
}

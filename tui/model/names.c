#include "tui/model/names.h"

#include "tui/model/stacks.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A part of a command line. */
struct word {
    const char *start;
    int length;
};

static struct word word_at(const char *text)
{
    text += strspn(text, " ");
    return (struct word){text, (int)strcspn(text, " ")};
}

static struct word word_after(struct word word)
{
    return word_at(word.start + word.length);
}

/* The end of a path, with so many parts. */
static struct word tail_of(struct word path, int parts)
{
    const char *end = path.start + path.length, *at = end;
    while (at > path.start && (at[-1] != '/' || --parts > 0))
        at--;
    return (struct word){at, (int)(end - at)};
}

static bool looks_like_file(struct word word)
{
    struct word name = tail_of(word, 1);
    return strcspn(word.start, "./") < (size_t)word.length &&
           strspn(name.start, ".") < (size_t)name.length &&
           strcspn(word.start, "()[]{}|$:=;,'\"") >= (size_t)word.length;
}

/* The first word after the options, if that looks like a file. A name that many projects use is
 * given with its folder. */
static struct word script_after(struct word program)
{
    static const char common_names[] = "init.*|index.*|main.*";
    struct word word = word_after(program);
    while (*word.start == '-') {
        word = word_after(word);
        if (*word.start != '-' && !looks_like_file(word)) /* a value, as in "-I lib" */
            word = word_after(word);
    }
    if (!looks_like_file(word))
        return (struct word){"", 0};
    struct word name = tail_of(word, 1), with_folder = tail_of(word, 2);
    char text[sizeof(struct short_text)];
    snprintf(text, sizeof text, "%.*s", name.length, name.start);
    return matches_any(common_names, strlen(common_names), text) && *with_folder.start != '.'
               ? with_folder
               : name;
}

/* A VM's own command is spelt with letters of the VM's name, as "jsc" and "ruby3.1" are. Any other
 * program embeds the VM, and says more than its script does. */
static bool is_command_of(struct word program, const char *vm)
{
    for (int i = 0; i < program.length && isalpha((unsigned char)program.start[i]); i++) {
        while (*vm && tolower((unsigned char)*vm) != tolower((unsigned char)program.start[i]))
            vm++;
        if (!*vm++)
            return false;
    }
    return true;
}

static struct short_text joined(struct word first, struct word second)
{
    char text[2 * TEXT_ROOM];
    struct short_text name;
    snprintf(text, sizeof text, "%.*s%s%.*s", first.length, first.start,
             first.length && second.length ? " " : "", second.length, second.start);
    size_t length = smaller(strlen(text), sizeof name.text - 1);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    *(char *)mempcpy(name.text, text, length) = '\0';
    return name;
}

struct short_text process_name(const struct process *process)
{
    const struct word nothing = {"", 0};
    struct word first = word_at(process->command ? process->command : ""),
                program = tail_of(first, 1);
    /* A server gives each of its processes a title, as in "name: role ...". */
    if (program.length > 1 && program.start[program.length - 1] == ':') {
        program.length--;
        return joined(program, process->member_count ? nothing : word_after(first));
    }
    struct word script = script_after(first);
    bool is_title = isdigit((unsigned char)*script.start) &&
                    strspn(script.start, "0123456789.") >= (size_t)script.length;
    if (is_title || script.length == 0) /* as in "name 5.6.5 (...)" */
        return joined(program, nothing);
    return joined(is_command_of(program, process->vm ? process->vm : "") ? nothing : program,
                  script);
}

const char *const state_titles[CPU_STATES] = {"compiled", "interpreted", "runtime", "JIT compiling",
                                              "gc",       "kernel",      "unknown"};

const struct wait_phrase wait_phrases[WAIT_KINDS] = {
    [WAIT_LOCK] = {"waiting for a lock", "waits for a lock", "wait for a lock"},
    [WAIT_IO] = {"waiting for I/O", "waits for I/O", "wait for I/O"},
    [WAIT_SLEEP] = {"sleeping", "sleeps", "sleep"},
    [WAIT_CHILD] = {"waiting for a child", "waits for a child process", "wait for a child process"},
    [WAIT_CPU] = {"waiting for a CPU", "waits for a CPU", "wait for a CPU"},
    [WAIT_IDLE] = {"idle", "is idle", "are idle"},
};

enum cpu_state state_named(const char *name)
{
    enum cpu_state state = 0;
    while (state < CPU_UNKNOWN && !(name && strcmp(name, cpu_state_names[state]) == 0))
        state++;
    return state;
}

struct place stack_place(const struct process *process, uint32_t stack)
{
    return (struct place){stack_function(process, stack)->file, stack_frame(process, stack)->line};
}

struct place row_place(const struct process *process, const struct table *table,
                       const struct row *row)
{
    if (table->stack_labels)
        return stack_place(process, stack_blamed(process, row_main_stack(process, table, row)));
    const char *line = row_label(process, row, (size_t)table->line_label);
    return (struct place){row_label(process, row, (size_t)table->file_label),
                          line ? strtoull(line, NULL, 10) : 0};
}

const char *place_text(const struct process *process, struct place place, char room[PLACE_ROOM])
{
    const char *file = place.file ? paths_shorten(&process->files, place.file) : "";
    snprintf(room, PLACE_ROOM, place.file && place.line ? "%s:%" PRIu64 : "%s", file, place.line);
    return room;
}

const char *stack_text(const struct process *process, uint32_t stack, char room[PLACE_ROOM])
{
    const struct function *function = stack_function(process, stack);
    return function->file ? place_text(process, stack_place(process, stack), room)
                          : function->short_name;
}

const char *stack_telling_name(const struct process *process, uint32_t stack)
{
    const struct function *function = stack_function(process, stack);
    return function->file && !strstr(function->name, path_next_ending(function->file, NULL))
               ? function->short_name
               : NULL;
}

char *callee_phrase(const struct process *process, uint32_t stack)
{
    const struct function *function = stack_function(process, stack);
    const char *name = function->short_name;
    if (function->kind != FUNCTION_STATE)
        return function->package ? xasprintf("%s (%s)", name, function->package) : xstrdup(name);
    if (strcmp(name, "(gc)") == 0)
        return xstrdup("the collector");
    return xasprintf("%s%.*s", strcmp(name, "(kernel)") == 0 ? "the " : "", (int)strlen(name) - 2,
                     name + 1);
}

/* The first of these labels that a row has, which is taken out of `unused`. */
static const char *take_label(const struct process *process, const struct table *table,
                              const struct row *row, label_set wanted, label_set *unused,
                              char room[PLACE_ROOM])
{
    for (int i = 0; i < row->label_count; i++) {
        if (!(wanted & *unused & LABEL(i)) || !row->labels[i])
            continue;
        *unused &= ~LABEL(i);
        if (i != table->file_label)
            return row_label(process, row, (size_t)i);
        if (table->line_label != NO_LABEL)
            *unused &= ~LABEL(table->line_label);
        return place_text(process, row_place(process, table, row), room);
    }
    return NULL;
}

char *row_phrase(const struct process *process, const struct table *table, const struct row *row)
{
    const struct description *description = table->description;
    char room[PLACE_ROOM], *phrase = xstrdup("");
    label_set unused = ~table->stack_labels;
    if (!description->what) {
        for (const char *text; (text = take_label(process, table, row, unused, &unused, room));)
            replace_text(&phrase, xasprintf("%s%s%s", phrase, *phrase ? ", " : "", text));
        return phrase;
    }
    const char *what = take_label(process, table, row, description->what, &unused, room),
               *where = take_label(process, table, row, description->where, &unused, room),
               *why = take_label(process, table, row, description->why, &unused, room);
    if (why && !what && !where)
        replace_text(&phrase, xasprintf("(%s)", why));
    else
        replace_text(&phrase, xasprintf("%s%s%s%s%s%s", what ? what : "(not given)",
                                        where ? " at " : "", where ? where : "", why ? " (" : "",
                                        why ? why : "", why ? ")" : ""));
    return phrase;
}

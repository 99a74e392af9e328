#include "tui/model/stacks.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t text_id(struct process *process, const char *text)
{
    return text ? texts_intern(&process->texts, text) : 0;
}

static uint32_t part_id(struct process *process, const char *start, const char *end)
{
    char part[TEXT_ROOM];
    snprintf(part, sizeof part, "%.*s", (int)(end - start), start);
    return texts_intern(&process->texts, part);
}

static bool is_pattern(const struct function *function)
{
    return function->kind == FUNCTION_BUILTIN && *function->name == '/';
}

/* Gives the start of the last two parts of a name such as "System.Text.Json.JsonSerializer.Read",
 * if all begin with a capital and there are more than three. A method may begin with a dot. */
static const char *after_namespace(const char *name, const char *end)
{
    const char *class = name, *method = name;
    size_t parts = 1;
    for (const char *at = name; at + 1 < end && isupper((unsigned char)*method); at++) {
        if (*at == '.') {
            class = method;
            method = at + 1;
            parts++;
        }
    }
    return parts > 3 && !memchr(name, ' ', (size_t)(method - name)) ? class : name;
}

/* Where the class begins in a name such as "java.util.List.add", or else where the name does. */
static const char *start_of_class(const char *name, const char *end)
{
    const char *at = name + strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_.");
    bool is_class = at > name && at[-1] == '.' && isupper((unsigned char)*at) &&
                    memchr(at, '.', (size_t)(end - at));
    return is_class ? at : after_namespace(name, end);
}

/* Where the class ends in a name such as "Shop::Cart#total", or NULL. A name with a space in it,
 * such as "block in Cart#total", has its class after the last one. */
static const char *end_of_class(const char **name, const char *end)
{
    const char *space = memrchr(*name, ' ', (size_t)(end - *name));
    *name = space ? space + 1 : *name;
    while (end > *name && !strchr(".#:", end[-1]))
        end--;
    while (end > *name && strchr(".#:", end[-1]))
        end--;
    return end > *name ? end : NULL;
}

static void derive_names(struct process *process, struct function *function)
{
    const char *name = function->name, *end = text_before_parameters(name), *class_end;
    function->short_name = name;
    if (function->kind > FUNCTION_BUILTIN || is_pattern(function))
        return;
    function->short_name =
        texts_get(&process->texts, part_id(process, start_of_class(name, end), end));
    /* A function without a name is often called after its file, whose dot divides nothing. */
    const char *base = function->file ? path_next_ending(function->file, NULL) : NULL;
    if (!(base && strstr(name, base)) && (class_end = end_of_class(&name, end)))
        function->class_id = part_id(process, name, class_end);
}

static bool is_made_own(const struct stack_store *store, const struct function *function)
{
    for (const char *const *text = store->own; text && *text; text++)
        if ((function->file && strstr(function->file, *text)) ||
            (function->package && strstr(function->package, *text)))
            return true;
    return false;
}

uint32_t process_add_function(struct process *process, struct function function)
{
    struct stack_store *store = &process->store;
    if (function.kind == FUNCTION_LIBRARY && is_made_own(store, &function))
        function.kind = FUNCTION_OWN;
    uint32_t key[] = {text_id(process, function.name), text_id(process, function.file),
                      text_id(process, function.package), function.line, function.kind};
    uint32_t number = tuples_intern(&store->function_keys, key) + 1;
    if (number < store->functions.count)
        return number;
    const struct texts *texts = &process->texts;
    function = (struct function){process_keep_text(process, function.name),
                                 texts_get(texts, key[1]),
                                 texts_get(texts, key[2]),
                                 function.line,
                                 function.kind,
                                 .name_id = key[0],
                                 .file_id = key[1],
                                 .package_id = key[2]};
    derive_names(process, &function);
    if (function.file)
        paths_add(&process->files, function.file);
    PUSH(store->functions) = function;
    return number;
}

uint32_t process_add_frame(struct process *process, struct stack_frame frame)
{
    struct stack_store *store = &process->store;
    uint32_t key[] = {frame.function, frame.line, text_id(process, frame.tier), frame.is_inlined,
                      frame.is_near};
    uint32_t number = tuples_intern(&store->frame_keys, key) + 1;
    if (number < store->frames.count)
        return number;
    uint32_t file = function_get(process, frame.function)->file_id;
    uint32_t site[] = {file, frame.line, file && frame.line ? 0 : frame.function};
    frame.tier = texts_get(&process->texts, key[2]);
    frame.site = tuples_intern(&store->sites, site) + 1;
    PUSH(store->frames) = frame;
    return number;
}

/* A line spends its time in what it calls. But a builtin that only passes the call on gives way to
 * the library function or the pattern below it, and a state to the system call that it names. The
 * VM's own helpers mean nothing to a user, so they count as the line itself. */
static uint32_t choose_callee(const struct process *process, uint32_t so_far, uint32_t stack)
{
    const struct function *function = stack_function(process, stack);
    enum function_kind above = stack_function(process, so_far)->kind;
    if (!so_far)
        return function->kind == FUNCTION_SYMBOL || function->kind == FUNCTION_GAP ? 0 : stack;
    if (above == FUNCTION_BUILTIN)
        return function->kind == FUNCTION_LIBRARY || is_pattern(function) ? stack : so_far;
    return above == FUNCTION_STATE ? stack : so_far;
}

static bool has_function(const struct process *process, uint32_t stack, uint32_t function)
{
    while (stack && stack_get(process, stack)->function != function)
        stack = stack_get(process, stack)->parent;
    return stack != 0;
}

uint32_t process_add_stack(struct process *process, uint32_t parent, uint32_t frame)
{
    struct stack_store *store = &process->store;
    uint32_t number = map_get(&store->stack_keys, parent, frame);
    if (number != NONE)
        return number;
    const struct stack above = store->stacks.items[parent];
    uint32_t function = store->frames.items[frame].function;
    enum function_kind kind = function_get(process, function)->kind;
    number = (uint32_t)store->stacks.count;
    map_put(&store->stack_keys, parent, frame, number);
    store->stacks.items[parent].first_child = number;
    struct stack stack = {.parent = parent,
                          .frame = frame,
                          .function = function,
                          .site = store->frames.items[frame].site,
                          .is_recursive = has_function(process, parent, function),
                          .next_sibling = above.first_child,
                          .depth = (uint16_t)(above.depth + 1),
                          .code = kind <= FUNCTION_OWN ? number : above.code,
                          .own = kind == FUNCTION_OWN ? number : above.own};
    stack.blamed_site = kind == FUNCTION_OWN || (kind == FUNCTION_LIBRARY && !above.own)
                            ? stack.site
                            : above.blamed_site;
    PUSH(store->stacks) = stack;
    PUSH(store->parents) = parent;
    if (kind != FUNCTION_OWN && above.own)
        store->stacks.items[number].callee = choose_callee(process, above.callee, number);
    return number;
}

uint32_t process_add_mark(struct process *process, uint32_t parent, enum function_kind kind,
                          const char *name)
{
    uint32_t function = process_add_function(process, (struct function){name, .kind = kind});
    return process_add_stack(
        process, parent, process_add_frame(process, (struct stack_frame){.function = function}));
}

bool function_matches(const struct function *function, const char *text)
{
    return strcasestr(function->name, text) ||
           (function->file && strcasestr(function->file, text)) ||
           (function->package && strcasestr(function->package, text));
}

uint32_t stack_callee(const struct process *process, uint32_t stack)
{
    const struct stack *known = stack_get(process, stack);
    if (known->own || known->code == stack || !known->code)
        return known->callee;
    return choose_callee(process, stack_callee(process, known->parent), stack);
}

bool row_waits_for_turn(const struct process *process, const struct row *row)
{
    const char *symbol = row_label(process, row, WAITS_SYMBOL);
    return symbol && strcmp(symbol, GLOBAL_LOCK) == 0;
}

enum wait_kind row_wait_kind(const struct process *process, const struct row *row)
{
    const char *name = row_label(process, row, WAITS_KIND);
    enum wait_kind kind = 0;
    while (name && kind < WAIT_IDLE && strcmp(name, wait_kind_names[kind]) != 0)
        kind++;
    return name ? kind : WAIT_KINDS;
}

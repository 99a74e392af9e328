#include "agent/probe/profile/tree.h"

#include "agent/registry/registry.h"

enum { BYTES_FOR_A_NUMBER = 48 };

struct numbered {
    uint32_t number;
    bool is_in_use; /* It has been given out, and was not only some other stack's caller. */
};

/* The frames of a stack from its root on, where NULL stands for those that are not known. */
struct path {
    size_t count;
    const struct stack_frame *frames[MOST_FRAMES + 2];
    uint64_t keys[MOST_FRAMES + 2]; /* the hash of the path up to and with each frame */
};

struct stack_tree stack_tree_within(size_t bytes)
{
    struct address_map empty = ADDRESS_MAP(struct numbered);
    return (struct stack_tree){budget_of(bytes), empty, empty, empty};
}

void stack_tree_close(struct stack_tree *tree)
{
    budget_close(&tree->budget);
    address_map_clear(&tree->functions);
    address_map_clear(&tree->frames);
    address_map_clear(&tree->stacks);
}

static uint32_t number_of(const struct address_map *numbers, uint64_t key)
{
    const struct numbered *known = address_map_find(numbers, key);
    return known ? known->number : 0;
}

static uint32_t new_number(struct stack_tree *tree, struct address_map *numbers, uint64_t key)
{
    struct numbered *added = address_map_add(numbers, key);
    tree->budget.spent += BYTES_FOR_A_NUMBER;
    return added->number = (uint32_t)numbers->count;
}

/* Begins a frame of the protocol whose one field is a list, and is named as its type is. */
static struct buffer begin_list(const char *type, size_t items)
{
    struct buffer out = {0};
    frame_begin(&out, type);
    put_key(&out, type);
    pack_array(&out, items);
    return out;
}

uint32_t stack_tree_function(struct stack_tree *tree, const struct function *function)
{
    uint32_t number = number_of(&tree->functions, function->hash);
    if (number)
        return number;
    struct buffer out = begin_list("functions", 1);
    pack_array(&out, 5);
    pack_text(&out, function->name);
    pack_text(&out, function->file);
    pack_uint(&out, function->line);
    pack_text(&out, function->package);
    pack_uint(&out, (function->is_own ? FUNCTION_IS_OWN : 0) |
                        (function->is_builtin ? FUNCTION_IS_BUILTIN : 0));
    send_frame(&out);
    return new_number(tree, &tree->functions, function->hash);
}

static uint64_t key_of(const struct stack_frame *frame)
{
    return frame ? hash_number(hash_text(frame->function->hash, frame->tier),
                               (uint64_t)frame->line << 2 | (uint64_t)frame->is_near << 1 |
                                   frame->is_inlined)
                 : 0;
}

static uint32_t number_frame(struct stack_tree *tree, const struct stack_frame *frame)
{
    uint32_t number = frame ? number_of(&tree->frames, key_of(frame)) : UNKNOWN_FRAME;
    if (number || !frame)
        return number;
    struct buffer out = begin_list("frames", 1);
    pack_array(&out, 4 + frame->is_near);
    pack_uint(&out, stack_tree_function(tree, frame->function));
    pack_uint(&out, frame->line);
    pack_text(&out, frame->tier);
    pack_bool(&out, frame->is_inlined);
    if (frame->is_near)
        pack_bool(&out, true);
    send_frame(&out);
    return new_number(tree, &tree->frames, key_of(frame));
}

static void extend(struct path *path, const struct stack_frame *frame)
{
    uint64_t parent = path->count ? path->keys[path->count - 1] : 0;
    path->keys[path->count] = hash_number(parent, key_of(frame));
    path->frames[path->count++] = frame;
}

static void trace(struct path *path, const struct stack_frame *frames, size_t count, bool is_whole)
{
    path->count = 0;
    if (!is_whole)
        extend(path, NULL);
    for (size_t i = smaller(count, MOST_FRAMES); i > 0; i--)
        extend(path, &frames[i - 1]);
}

static uint32_t number_path(struct stack_tree *tree, const struct path *path)
{
    size_t known = path->count;
    uint32_t number = 0;
    while (known && !(number = number_of(&tree->stacks, path->keys[known - 1])))
        known--;
    if (known == path->count)
        return number;
    struct buffer out = begin_list("stacks", 2 * (path->count - known));
    for (size_t i = known; i < path->count; i++) {
        pack_uint(&out, number);
        pack_uint(&out, number_frame(tree, path->frames[i]));
        number = new_number(tree, &tree->stacks, path->keys[i]);
    }
    send_frame(&out);
    return number;
}

uint32_t stack_tree_chain(struct stack_tree *tree, const struct stack_frame *frames, size_t count)
{
    struct path path;
    trace(&path, frames, count, true);
    return number_path(tree, &path);
}

static bool has_room_for(struct stack_tree *tree, const struct path *path)
{
    uint64_t key = path->keys[path->count - 1];
    const struct numbered *known = address_map_find(&tree->stacks, key);
    return (known && known->is_in_use) || (tree->stacks.count + path->count < STACK_LIMIT / 2 &&
                                           budget_admits(&tree->budget, key));
}

uint32_t stack_tree_number(struct stack_tree *tree, const struct stack *stack)
{
    struct path path;
    trace(&path, stack->frames, stack->count, stack->is_whole);
    if (!path.count)
        return 0;
    budget_count_sample(&tree->budget);
    /* A path that has lost all its frames is the mark of a cut stack alone. */
    for (size_t kept = path.count - 1, cut = !stack->is_whole; !has_room_for(tree, &path); kept--) {
        path.count = kept > cut ? kept : 0;
        extend(&path, NULL);
        if (path.count == 1)
            break;
    }
    uint32_t number = number_path(tree, &path);
    ((struct numbered *)address_map_add(&tree->stacks, path.keys[path.count - 1]))->is_in_use =
        true;
    return number;
}

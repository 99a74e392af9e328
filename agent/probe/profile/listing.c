#include "agent/probe/profile/listing.h"

#include "agent/probe/arch/code.h"
#include "agent/registry/registry.h"

#include <stdlib.h>

enum {
    MOST_PARTS = 2048,
    MOST_POSITIONS = 16384,
    MOST_INLINED = 64,
    MOST_BYTECODES = 8192,
    MOST_EXITS = 4096,
    PIECE = 128 * 1024 /* A list goes on in another frame once it is so long. */
};

struct listed_position {
    uint64_t address;
    size_t first_frame, frame_count;
    int32_t bytecode;
};

struct listed_bytecode {
    const struct function *function;
    int32_t index;
    uint32_t line;
    const char *text;
};

static const char *kept(const struct listing *listing, const char *text)
{
    return store_text(target_store(listing->target), text);
}

static bool has_room(struct listing *listing, size_t count, size_t most)
{
    listing->is_cut |= count >= most;
    return count < most;
}

void listing_name(struct listing *listing, const struct function *function, const char *tier,
                  const char *version)
{
    listing->function = function;
    listing->tier = kept(listing, tier);
    listing->version = kept(listing, version);
}

bool listing_add_code(struct listing *listing, struct span span, const char *title)
{
    size_t offset = listing->code.count, wanted = span.end - smaller(span.start, span.end);
    if (!has_room(listing, listing->parts.count, MOST_PARTS) ||
        !has_room(listing, offset, MOST_CODE_BYTES))
        return false;
    size_t size = smaller(wanted, MOST_CODE_BYTES - offset);
    listing->is_cut |= size < wanted;
    RESERVE(listing->code, offset + size + 1);
    size = target_read_fresh(listing->target, span.start, listing->code.items + offset, size);
    listing->code.count += size;
    if (size)
        PUSH(listing->parts) =
            (struct listed_part){{span.start, span.start + size}, kept(listing, title), offset};
    return true;
}

bool listing_add_position(struct listing *listing, uint64_t address,
                          const struct stack_frame *frames, size_t count, int32_t bytecode)
{
    if (!has_room(listing, listing->positions.count, MOST_POSITIONS))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!frames[i].function || count > MOST_INLINED)
            count = 0;
    PUSH(listing->positions) =
        (struct listed_position){address, listing->frames.count, count, bytecode};
    for (size_t i = 0; i < count; i++)
        PUSH(listing->frames) = (struct stack_frame){frames[i].function, NULL, frames[i].line,
                                                     .is_inlined = i + 1 < count};
    return true;
}

bool listing_add_bytecode(struct listing *listing, const struct function *function, int32_t index,
                          uint32_t line, const char *text)
{
    if (!has_room(listing, listing->bytecodes.count, MOST_BYTECODES))
        return false;
    if (function)
        PUSH(listing->bytecodes) =
            (struct listed_bytecode){function, index, line, kept(listing, text)};
    return true;
}

bool listing_add_exit(struct listing *listing, struct listed_exit exit)
{
    if (!has_room(listing, listing->exits.count, MOST_EXITS))
        return false;
    exit.opcode = kept(listing, exit.opcode);
    exit.reason = kept(listing, exit.reason);
    PUSH(listing->exits) = exit;
    return true;
}

void listing_close(struct listing *listing)
{
    free(listing->parts.items);
    free(listing->code.items);
    free(listing->positions.items);
    free(listing->frames.items);
    free(listing->bytecodes.items);
    free(listing->exits.items);
}

/* ---- Sending ------------------------------------------------------------------------------- */

struct sender {
    const struct listing *listing;
    const char *id;
    struct stack_tree *tree;
    const struct vm_reader *reader;
    void *state;
    const struct sample *sample;

    struct buffer out; /* the open frame, which has one list */
    const char *key;
    size_t opened, items, bytes;
};

static void flush(struct sender *sender)
{
    if (!sender->key)
        return;
    pack_close_array(&sender->out, sender->opened, sender->items);
    sender->bytes += sender->out.size;
    send_frame(&sender->out);
    sender->out = (struct buffer){0};
    sender->key = NULL;
}

/* Begins an item of the list `key`, for the caller to pack its fields. */
static struct buffer *begin_item(struct sender *sender, const char *key, size_t fields)
{
    struct buffer *out = &sender->out;
    if (!sender->key || strcmp(sender->key, key) != 0 || out->size > PIECE) {
        flush(sender);
        frame_begin(out, "listed");
        put_text(out, "id", sender->id);
        put_key(out, sender->key = key);
        sender->opened = pack_open_array(out);
        sender->items = 0;
    }
    sender->items++;
    pack_array(out, fields);
    return out;
}

static int by_address(const void *left, const void *right)
{
    const struct listed_position *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->first_frame > b->first_frame) - (a->first_frame < b->first_frame);
}

/* Gives the last position within a part that is at or before an address, or NULL. */
static const struct listed_position *position_at(const struct listing *listing,
                                                 const struct listed_part *part, uint64_t address)
{
    size_t after = 0;
    for (size_t end = listing->positions.count; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (listing->positions.items[middle].address <= address)
            after = middle + 1;
        else
            end = middle;
    }
    return after && listing->positions.items[after - 1].address >= part->span.start
               ? &listing->positions.items[after - 1]
               : NULL;
}

static const char *name_of(const struct sender *sender, uint64_t destination)
{
    const struct listing *listing = sender->listing;
    for (size_t i = 0; i < listing->parts.count; i++)
        if (span_has(listing->parts.items[i].span, destination))
            return NULL;
    const char *name =
        sender->reader->name_code ? sender->reader->name_code(sender->state, destination) : NULL;
    return name ? name : native_function_at(sender->sample, destination).symbol;
}

static void send_part(struct sender *sender, const struct listed_part *part)
{
    const struct listing *listing = sender->listing;
    for (uint64_t address = part->span.start; address < part->span.end;) {
        const uint8_t *code = listing->code.items + part->offset + (address - part->span.start);
        struct instruction_text text =
            code_text(listing->target, address, code, part->span.end - address);
        const struct listed_position *position = position_at(listing, part, address);
        bool has_frames = position && position->frame_count;
        struct buffer *out = begin_item(sender, "instructions", 8);
        pack_uint(out, address);
        pack_text(out, text.bytes);
        pack_text(out, text.text);
        pack_uint(out, has_frames ? stack_tree_chain(sender->tree,
                                                     listing->frames.items + position->first_frame,
                                                     position->frame_count)
                                  : 0);
        pack_int(out, has_frames ? position->bytecode : NO_BYTECODE);
        pack_uint(out, text.destination);
        pack_text(out, text.destination ? name_of(sender, text.destination) : NULL);
        pack_text(out, address == part->span.start ? part->title : NULL);
        address += text.size;
    }
}

static void send_bytecode(struct sender *sender, const struct listed_bytecode *bytecode)
{
    struct buffer *out = begin_item(sender, "bytecodes", 4);
    pack_uint(out, stack_tree_function(sender->tree, bytecode->function));
    pack_int(out, bytecode->index);
    pack_uint(out, bytecode->line);
    pack_text(out, bytecode->text);
}

static void send_exit(struct sender *sender, const struct listed_exit *exit)
{
    struct buffer *out = begin_item(sender, "exits", 7);
    pack_uint(out, exit->address);
    pack_text(out, exit->opcode);
    pack_text(out, exit->reason);
    pack_uint(out, exit->function ? stack_tree_function(sender->tree, exit->function) : 0);
    pack_int(out, exit->bytecode);
    pack_uint(out, exit->line);
    pack_bool(out, exit->has_count);
}

size_t listing_send(struct listing *listing, const char *id, struct stack_tree *tree,
                    const struct vm_reader *reader, void *state, const struct sample *sample)
{
    struct sender sender = {listing, id, tree, reader, state, sample, .key = NULL};
    struct buffer head = {0};
    frame_begin(&head, "listing");
    put_text(&head, "id", id);
    put_uint(&head, "function", stack_tree_function(tree, listing->function));
    put_text(&head, "tier", listing->tier);
    put_text(&head, "version", listing->version);
    put_flag(&head, "cut", listing->is_cut);
    send_frame(&head);

    if (listing->positions.count)
        qsort(listing->positions.items, listing->positions.count, sizeof *listing->positions.items,
              by_address);
    for (size_t i = 0; i < listing->parts.count; i++)
        send_part(&sender, &listing->parts.items[i]);
    for (size_t i = 0; i < listing->bytecodes.count; i++)
        send_bytecode(&sender, &listing->bytecodes.items[i]);
    for (size_t i = 0; i < listing->exits.count; i++)
        send_exit(&sender, &listing->exits.items[i]);
    flush(&sender);
    return sender.bytes;
}

#include "parse.h"

#include "../objects/name.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define WORD_LETTERS DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

const char *const tier_names[TIERS] = {"Baseline", "DFG", "FTL"};

static const char *const compilation_headings[TIERS] = {"Baseline JIT code for ",
                                                        "DFG JIT code for ", "FTL B3 code for "};

/* ---- Scanning ------------------------------------------------------------------------------ */

/* What is left to read. Each take_ function shortens it from the front, and each drop_ function
 * from the back; they return false if the text is not what they expect. */
struct span {
    const char *start, *end;
};

static struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

static size_t length_of(struct span span)
{
    return (size_t)(span.end - span.start);
}

static bool take(struct span *span, const char *literal)
{
    size_t length = strlen(literal);
    if (length_of(*span) < length || memcmp(span->start, literal, length) != 0)
        return false;
    span->start += length;
    return true;
}

static bool drop(struct span *span, const char *literal)
{
    size_t length = strlen(literal);
    if (length_of(*span) < length || memcmp(span->end - length, literal, length) != 0)
        return false;
    span->end -= length;
    return true;
}

static struct span take_run(struct span *span, const char *letters)
{
    const char *start = span->start;
    while (span->start < span->end && strchr(letters, *span->start))
        span->start++;
    return (struct span){start, span->start};
}

static struct span drop_run(struct span *span, const char *letters)
{
    const char *end = span->end;
    while (span->start < span->end && strchr(letters, span->end[-1]))
        span->end--;
    return (struct span){span->end, end};
}

static bool to_number(struct span digits, unsigned base, uint64_t *number)
{
    *number = 0;
    for (const char *digit = digits.start; digit < digits.end; digit++)
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, *digit - (*digit < 'a' ? '0' : 'a' - 10), number))
            return false;
    return length_of(digits) > 0;
}

static bool to_word(struct span letters, char word[WORD_SIZE])
{
    size_t length = length_of(letters);
    if (length == 0 || length >= WORD_SIZE)
        return false;
    memcpy(word, letters.start, length);
    word[length] = '\0';
    return true;
}

static bool take_number(struct span *span, uint64_t *number)
{
    return to_number(take_run(span, DIGITS), 10, number);
}

static bool take_address(struct span *span, uintptr_t *address)
{
    return take(span, "0x") && to_number(take_run(span, HEX_DIGITS), 16, address);
}

static bool take_through_last(struct span *span, const char *literal)
{
    for (struct span before = *span; before.start < before.end; before.end--) {
        const char *after = before.end;
        if (after[-1] == literal[strlen(literal) - 1] && drop(&before, literal)) {
            span->start = after;
            return true;
        }
    }
    return false;
}

/* ---- Labels -------------------------------------------------------------------------------- */

static void append(char label[LABEL_SIZE], struct span text)
{
    size_t used = strlen(label);
    size_t room = LABEL_SIZE - 1 - used;
    size_t length = length_of(text) < room ? length_of(text) : room;
    memcpy(label + used, text.start, length);
    label[used + length] = '\0';
}

/* Since 2.50, a name's UTF-8 is taken for Latin-1 and encoded again. Text that only makes sense
 * that way is put right. Of a long name only the start counts, since it may have been cut. */
static void undo_double_encoding(char name[LABEL_SIZE])
{
    unsigned char bytes[LABEL_SIZE];
    size_t length = 0;
    int awaited = 0; /* continuation bytes */

    for (const unsigned char *next = (unsigned char *)name; *next; next++) {
        if (length > MOST_NAME && !awaited)
            break;
        unsigned char byte = *next;
        if (byte >= 0x80) {
            if ((byte & 0xfe) != 0xc2 || (*++next & 0xc0) != 0x80)
                return;
            byte = (unsigned char)(byte << 6 | (*next & 0x3f));
        }
        if (((byte & 0xc0) == 0x80) != (awaited > 0))
            return;
        awaited = awaited ? awaited - 1 : (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
        bytes[length++] = byte;
    }
    bytes[length] = '\0';
    if (!awaited)
        memcpy(name, bytes, length + 1);
}

static void set_name(struct function *function, struct span name)
{
    struct span hash = {name.end, name.end};
    if (length_of(name) > HASH_LENGTH && name.end[-HASH_LENGTH - 1] == '#')
        name.end = hash.start -= HASH_LENGTH + 1;
    function->name[0] = '\0';
    append(function->name, length_of(name) ? name : span_of("<anonymous>"));
    undo_double_encoding(function->name);
    jsc_name_shorten(function->name);
    append(function->name, hash);
}

/* ---- Compilations and exit sites ----------------------------------------------------------- */

/* `OWN->EXECUTABLE` for a baseline code block, otherwise `OWN->BASELINE->EXECUTABLE` */
static bool take_baseline(struct span *span, enum tier tier, uintptr_t *baseline)
{
    if (tier != TIER_BASELINE && !(take_address(span, baseline) && take(span, "->")))
        return false;
    return take_address(span, baseline) && take(span, "->");
}

/* `DFG JIT code for NAME:[ADDRESSES, DFGFunctionCall, 35]: [0x10, 0x30) 32 bytes.` */
bool parse_compilation(const char *message, struct compilation *compilation)
{
    for (enum tier tier = 0; tier < TIERS; tier++) {
        const char *heading = compilation_headings[tier];
        if (strncmp(message, heading, strlen(heading)) != 0)
            continue;
        const char *name = message + strlen(heading);
        struct span rest = span_of(name);
        if (!take_through_last(&rest, ":[0x"))
            return false;
        rest.start -= strlen("0x");
        compilation->tier = tier;
        set_name(&compilation->function, (struct span){name, rest.start - strlen(":[")});
        return take_baseline(&rest, tier, &compilation->function.baseline);
    }
    return false;
}

static bool take_site_heading(struct span *span, enum tier *tier)
{
    *tier = take(span, "DFG OSR exit #")   ? TIER_DFG
            : take(span, "FTL OSR exit #") ? TIER_FTL
                                           : TIER_BASELINE;
    return *tier != TIER_BASELINE;
}

bool describes_site(const char *message)
{
    enum tier tier;
    return take_site_heading(&(struct span){message, message + strnlen(message, WORD_SIZE)}, &tier);
}

struct frame {
    struct span name;
    uintptr_t baseline;
    struct span position; /* `bc#12`, or `bc#12cp#1` at a checkpoint within an instruction */
    uint64_t bytecode;
};

static bool take_position(struct span *span, struct frame *frame)
{
    uint64_t checkpoint;
    frame->position.start = span->start;
    bool valid = take(span, "bc#") && take_number(span, &frame->bytecode) &&
                 (!take(span, "cp#") || take_number(span, &checkpoint));
    frame->position.end = span->start;
    return valid;
}

/* `:<BASELINE> (closure) bc#1` */
static bool drop_frame_ending(struct span *span, struct frame *frame)
{
    struct span position = drop_run(span, DIGITS "bcp#");
    return take_position(&position, frame) && (drop(span, "> ") || drop(span, "> (closure) ")) &&
           to_number(drop_run(span, HEX_DIGITS), 16, &frame->baseline) && drop(span, ":<0x");
}

/* `frames` is ` --> NAME:<BASELINE> bc#1`, any number of times. Read from the back, the innermost
 * frame's numbers are the VM's own whatever the names hold, so its code block is safe to use. */
static bool drop_frame(struct span *frames, struct frame *frame)
{
    if (!drop_frame_ending(frames, frame))
        return false;
    frame->name.end = frames->end;
    for (; frames->start < frames->end; frames->end--) {
        struct span before = *frames;
        if (!drop(&before, " --> "))
            continue;
        struct span caller = before;
        if (length_of(before) == 0 || drop_frame_ending(&caller, &(struct frame){0})) {
            frame->name.start = frames->end;
            *frames = before;
            return true;
        }
    }
    return false;
}

static void append_frame(struct site *site, const struct function *function, struct span position)
{
    append(site->origin, span_of(site->origin[0] ? " <- " : ""));
    append(site->origin, span_of(function->name));
    append(site->origin, span_of(" "));
    append(site->origin, position);
}

/* `bc#102 --> NAME:<BASELINE> bc#1` */
static bool parse_origin(struct span frames, struct site *site)
{
    struct frame outermost;
    if (!take_position(&frames, &outermost))
        return false;
    site->origin[0] = '\0';
    site->innermost_code_block = site->compiled.baseline;
    site->innermost_bytecode = site->compiled_bytecode = outermost.bytecode;

    for (bool innermost = true; length_of(frames) > 0; innermost = false) {
        struct frame frame;
        if (!drop_frame(&frames, &frame))
            return false;
        struct function inlined = {.baseline = frame.baseline};
        set_name(&inlined, frame.name);
        append_frame(site, &inlined, frame.position);
        if (innermost) {
            site->innermost_code_block = inlined.baseline;
            site->innermost_bytecode = frame.bytecode;
        }
    }
    append_frame(site, &site->compiled, outermost.position);
    return true;
}

/* `DFG OSR exit #23 (D@18, ORIGIN, BadType) from NAME:[ADDRESSES, ...], with operands = ...:
 * [0x10, 0x30) 32 bytes.`
 *
 * ORIGIN, NAME and the operands may hold any text. The site's first exit tells them apart: it has
 * NAME's length and the first of ADDRESSES, which a message without forgery holds just once. */
bool parse_site(const char *message, const struct exit *first_exit, struct site *site)
{
    char mark[32];
    snprintf(mark, sizeof mark, ":[0x%" PRIxPTR "->", first_exit->code_block);
    const char *name_end = strstr(message, mark);
    if (!name_end || strstr(name_end + 1, mark) ||
        (size_t)(name_end - message) < first_exit->name_length)
        return false;

    struct span name = {name_end - first_exit->name_length, name_end};
    struct span head = {message, name.start};
    struct span tail = span_of(name_end + strlen(":["));
    uint64_t id, node;
    set_name(&site->compiled, name);
    if (!take_site_heading(&head, &site->tier) || !take_number(&head, &id) ||
        id != first_exit->id || !take(&head, " (D@") || !take_number(&head, &node) ||
        !take(&head, ", "))
        return false;
    if (!take_baseline(&tail, site->tier, &site->compiled.baseline) ||
        !take_through_last(&tail, ": [") || !take_address(&tail, &site->stub))
        return false;
    return drop(&head, ") from ") && to_word(drop_run(&head, WORD_LETTERS), site->kind) &&
           drop(&head, ", ") && parse_origin(head, site);
}

/* ---- Statistics and bytecode --------------------------------------------------------------- */

/* `  DFGOSRExit: 385824 (376.781250 KB) count 486 avg size 793`, or `  CSSJIT: 0` */
static bool parse_profile_line(struct span line, struct profile *profile)
{
    take_run(&line, " ");
    profile->count = 0;
    return to_word(take_run(&line, WORD_LETTERS), profile->name) && take(&line, ": ") &&
           take_number(&line, &profile->bytes) &&
           (!take_through_last(&line, " count ") || take_number(&line, &profile->count));
}

bool parse_profile(const char **statistics, struct profile *profile)
{
    for (const char *end; (end = strchr(*statistics, '\n'));) {
        struct span line = {*statistics, end};
        *statistics = end + 1;
        if (parse_profile_line(line, profile))
            return true;
    }
    return false;
}

/* `{"bytecodeIndex":7,"opcode":"op_add","description":"[   7] *add`, with the star if it is wide.
 * No JSON string holds such text, since it would escape the quotes. */
static bool parse_instruction_object(struct span text, struct instruction *instruction)
{
    if (!take(&text, "{\"bytecodeIndex\":") || !take_number(&text, &instruction->bytecode) ||
        !take(&text, ",\"opcode\":\"") ||
        !to_word(take_run(&text, WORD_LETTERS), instruction->opcode) ||
        !take(&text, "\",\"description\":\"["))
        return false;
    take_run(&text, DIGITS " ]");
    instruction->is_wide = take(&text, "*");
    return true;
}

bool parse_instruction(const char **json, struct instruction *instruction)
{
    for (const char *brace; (brace = strchr(*json, '{'));) {
        *json = brace + 1;
        struct span text = {brace, brace + strnlen(brace, 3 * WORD_SIZE)};
        if (parse_instruction_object(text, instruction))
            return true;
    }
    return false;
}

#include "agent/adapters/node/inside/deopts.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/common/prefix.h"

#include <stdlib.h>
#include <string.h>

/* A line is `code-deopt,TIME,SIZE,ADDRESS,INLINING,OFFSET,KIND,PLACES,REASON`. */
enum { ADDRESS = 3, INLINING, OFFSET, KIND, PLACES };

static const struct {
    const char *prefix;
    enum deopt_kind kind;
} kinds[] = {{"deopt-eager,", EAGER}, {"deopt-lazy", LAZY}, {"dependency-change,", INVALIDATED}};

bool deopt_parse(const char *line, struct deopt *deopt)
{
    if (!starts_with(line, "code-deopt,"))
        return false;
    const char *fields[PLACES + 1] = {line};
    for (size_t i = 1; i <= PLACES; i++) {
        const char *comma = strchr(fields[i - 1], ',');
        if (!comma)
            return false;
        fields[i] = comma + 1;
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (starts_with(fields[KIND], kinds[i].prefix)) {
            *deopt = (struct deopt){
                .kind = kinds[i].kind,
                .code = strtoull(fields[ADDRESS], NULL, 16),
                .position = {(int32_t)strtol(fields[OFFSET], NULL, 10),
                             (int32_t)strtol(fields[INLINING], NULL, 10)},
                .reason = strrchr(line, ',') + 1,
                .tier = TIERS,
            };
            return true;
        }
    }
    return false;
}

/* A line is `[bailout (kind: KIND, reason: REASON): begin. ... (sfi = ADDRESS)>, ... <Code TIER>`.
 */
bool deopt_parse_bailout(char *line, struct deopt *deopt)
{
    static const char reason_mark[] = ", reason: ", function_mark[] = "(sfi = ";
    char *reason = starts_with(line, BAILOUT) ? strstr(line, reason_mark) : NULL;
    char *rest = reason ? strstr(reason, "): begin") : NULL;
    if (!rest)
        return false;
    const char *function = strstr(rest, function_mark);
    *deopt = (struct deopt){
        .kind = starts_with(line, BAILOUT "deopt-lazy") ? LAZY : EAGER,
        .reason = reason + strlen(reason_mark),
        .function = function ? strtoull(function + strlen(function_mark), NULL, 16) : 0,
        .tier = strstr(rest, "<Code MAGLEV")     ? MAGLEV
                : strstr(rest, "<Code TURBOFAN") ? TURBOFAN
                                                 : TIERS,
    };
    *rest = '\0';
    return true;
}

static uint64_t word_at(const struct heap *heap, uint64_t frame, int64_t offset)
{
    uint64_t word;
    heap->read(heap->data, frame + (uint64_t)offset, &word, sizeof word);
    return word;
}

static struct resumption read_bytecode(const struct heap *heap, uint64_t bytecode, int32_t saved)
{
    enum { PREFIXES = 2 }; /* Wide and ExtraWide only widen the next bytecode's operands. */
    int64_t offset = (int64_t)saved + HEAP_TAG - heap->layout.bytecode_start;
    if (offset < 0 || offset >= v8_length(heap, bytecode))
        return (struct resumption){-1, -1};
    uint32_t bytes = v8_u32(heap, bytecode, heap->layout.bytecode_start + offset);
    uint8_t opcode = (uint8_t)((uint8_t)bytes < PREFIXES ? bytes >> 8 : bytes);
    return (struct resumption){opcode, (int32_t)offset};
}

/* V8's own functions keep a frame pointer. The interpreter's frames lie above the frame through
 * which the builtins called into C++, and a few frames of builtins. */
struct resumption deopt_resumption(const struct heap *heap, uint64_t frame)
{
    enum { MOST_FRAMES = 12, MARKER = -8, EXIT_FRAME_MARKER = 6 };
    const struct layout *layout = &heap->layout;
    bool is_past_exit = false;
    for (int depth = 0; depth < MOST_FRAMES && (frame = word_at(heap, frame, 0)); depth++) {
        uint64_t marker = word_at(heap, frame, MARKER);
        if (is_past_exit && is_pointer(marker)) {
            uint64_t bytecode = word_at(heap, frame, layout->frame_bytecode);
            if (v8_type(heap, bytecode) == layout->bytecode_type)
                return read_bytecode(heap, bytecode,
                                     smi_value(word_at(heap, frame, layout->frame_offset)));
        }
        is_past_exit |= marker == EXIT_FRAME_MARKER;
    }
    return (struct resumption){-1, -1};
}

#include "agent/adapters/node/causes.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/node/objects/feedback.h"
#include "agent/adapters/node/objects/text.h"
#include "agent/adapters/node/x86_64.h"

#define RUNTIME "v8::internal::Runtime_"

/* A helper that JavaScript calls is a sign of a trouble, if the caller is of at least this tier. */
static const struct sign {
    const char *symbols;
    enum trouble trouble;
    enum tier tier;
    bool is_access; /* It works on an object, which may tell more. */
} signs[] = {
    {"*FunctionConstructor|*Eval*|*Contextify*|RegExp*", ENDLESS_COMPILING, IGNITION, false},
    {RUNTIME "*Throw*|" RUNTIME "Unwind*|*ErrorConstructor|*CaptureStackTrace", THROWING, IGNITION,
     false},
    {"StringPrototypeCharAt|StringPrototypeCharCodeAt|StringPrototypeCodePointAt",
     STRAY_STRING_INDEX, TURBOFAN, false},
    {RUNTIME "*Property*|" RUNTIME "*IC*", CHANGING_SHAPES, IGNITION, true},
    {"DeleteProperty|*SetPrototype*", CHANGING_SHAPES, IGNITION, false},
    /* Before Node 24, a megamorphic store has no builtin of its own. */
    {"LoadIC*_Megamorphic|StoreIC*", MANY_SHAPES, MAGLEV, true},
    {"*Keyed*IC*_Megamorphic", MANY_KEYS, IGNITION, true},
    {"Call_Receiver*|CallFunction_*|CallBoundFunction", MANY_TARGETS, MAGLEV, false},
    {"Proxy*Property|CallProxy|ConstructProxy", PROXY, IGNITION, false},
    {RUNTIME "*LookupSlot*", DYNAMIC_SCOPE, IGNITION, false},
    {"*IC*", UNCACHED_ACCESS, TURBOFAN, true},
    {"Add|Subtract|Multiply|Divide|Modulus|Bitwise[A-Z][a-z][a-z]|BitwiseOr|LessThan|GreaterThan|"
     "*ThanOrEqual|ToNum*|NonNumberToNum*|StringToNumber",
     MIXED_TYPES, TURBOFAN, false},
};

/* What a name means: that of a helper, or that of a builtin as users know it. */
struct meaning {
    const struct sign *sign;
    unsigned protectors; /* a bit for each that it needs */
};

static bool fill_meaning(void *data, uint64_t key, void *value)
{
    const struct causes *causes = data;
    struct meaning *meaning = value;
    (void)key;
    for (size_t i = 0; i < COUNT_OF(signs) && !meaning->sign; i++)
        if (js_name_matches(signs[i].symbols, causes->symbol))
            meaning->sign = &signs[i];
    for (size_t i = 0; i < PROTECTORS; i++)
        meaning->protectors |= (unsigned)js_name_matches(v8_protectors[i].builtins, causes->symbol)
                               << i;
    return true;
}

static struct meaning meaning_of(struct causes *causes, const char *name)
{
    causes->symbol = name;
    const struct meaning *meaning = name ? cache_get(causes->by_symbol, hash_text(0, name)) : NULL;
    return meaning ? *meaning : (struct meaning){0};
}

void v8_causes_open(struct causes *causes, struct walker *walker, const struct settings *settings)
{
    static const struct cache_type meanings = {.size = sizeof(struct meaning),
                                               .fill = fill_meaning},
                                   lines = {.size = sizeof(struct observations)};
    causes->walker = walker;
    causes->settings = settings;
    causes->by_symbol = cache_open(walker->engine->store, &meanings, causes);
    causes->by_line = v8_engine_cache(walker->engine, &lines, NULL);
}

static void remember(struct sightings *sightings, uint64_t object)
{
    for (size_t i = 0; i < smaller(sightings->count, MOST_SIGHTINGS); i++)
        if (sightings->objects[i] == object)
            return;
    sightings->objects[sightings->count++ % MOST_SIGHTINGS] = object;
}

/* An inline cache leaves such an index to V8's runtime, which gets the object and then the key. */
static bool has_stray_index(const struct heap *heap, const struct sample *sample,
                            const struct stack *stack)
{
    enum { JS_ARRAY_LENGTH = 24 };
    uint64_t arguments[3]; /* the last ones, last first */
    sample_read(sample, stack->native.frame.registers[FP] + FP_TO_CALLER_SP, arguments,
                sizeof arguments);
    for (size_t i = 0; i + 1 < COUNT_OF(arguments); i++) {
        uint64_t key = arguments[i], object = arguments[i + 1];
        if ((uint32_t)key != 0)
            continue;
        uint32_t length = v8_type(heap, object) == heap->layout.array_type
                              ? (uint32_t)smi_value(v8_word(heap, object, JS_ARRAY_LENGTH))
                              : v8_string_length(heap, object);
        if (length > 0 && (uint32_t)smi_value(key) >= length)
            return true;
    }
    return false;
}

/* The object may have moved since the sample, so its shape counts only if a register has it too. */
static void observe_object(const struct heap *heap, const struct sample *sample,
                           struct observations *line)
{
    uint64_t object = sample->registers[RECEIVER_REGISTER], map = v8_word(heap, object, 0),
             accessor;
    if (v8_is_dictionary(heap, map)) {
        line->dictionaries++;
        line->dictionary = object;
        if (line->reason == DICTIONARY_UNEXPLAINED)
            line->reason = v8_explain_dictionary(heap, object, &accessor);
    }
    for (size_t i = 0; i < REGISTERS; i++)
        if (sample->registers[i] == map && v8_is_shape(heap, map))
            remember(&line->shapes, map);
}

/* A register may hold a telling value by chance, so a line is judged by its share of them. Most
 * lines get only a few samples, so looking begins after those, and later goes on only now and then.
 */
static enum trouble judge_access(struct causes *causes, const struct sample *sample,
                                 const struct stack *stack, enum trouble otherwise)
{
    enum {
        LEAST_LOOKS = 3,
        PASSED_OVER = 4,
        ALL_LOOKED_AT = 128,
        LOOK_EVERY = 8,
        STRAY_ONE_IN = 8
    };
    const struct heap *heap = &causes->walker->engine->heap;
    struct observations *line = causes->line;
    if ((++line->accesses > PASSED_OVER && line->accesses <= ALL_LOOKED_AT) ||
        line->accesses % LOOK_EVERY == 0) {
        line->looks++;
        if (stack->native.count > 0)
            line->stray_indexes += has_stray_index(heap, sample, stack);
        else
            observe_object(heap, sample, line);
    }
    if (line->stray_indexes >= LEAST_LOOKS && line->stray_indexes > line->looks / STRAY_ONE_IN)
        return STRAY_INDEX;
    if (line->dictionaries > line->looks / 2)
        return line->dictionaries < LEAST_LOOKS ? NO_TROUBLE : DICTIONARY + line->reason;
    /* A plain store is megamorphic only if it is seen to be. */
    bool is_unproven =
        otherwise == MANY_SHAPES && line->shapes.count < 2 && !strstr(stack->symbol, "Megamorphic");
    return is_unproven ? NO_TROUBLE : otherwise;
}

/* The feedback is read ever more seldom, as a line's samples add up. */
static bool has_stray_read(struct causes *causes)
{
    enum { FIRST_CHECK = 16, LONGEST_PAUSE = 1024 };
    const struct walker *walker = causes->walker;
    struct observations *line = causes->line;
    uint64_t count = ++line->optimized_samples;
    if (count >= FIRST_CHECK && (count & (count - 1) & (LONGEST_PAUSE - 1)) == 0)
        line->has_stray_read |=
            v8_has_stray_read(walker->engine, walker->unit, walker->stretch, walker->closure);
    return line->has_stray_read;
}

static bool lacks_fast_path(struct causes *causes, const struct stack *stack,
                            const struct stack_frame *place)
{
    unsigned needed =
        place > stack->frames ? meaning_of(causes, place[-1].function->name).protectors : 0;
    for (size_t i = 0; needed >> i; i++) {
        if (needed >> i & 1 &&
            v8_protector_is_off(causes->walker->engine,
                                stack->native.frame.registers[ROOTS_REGISTER], &v8_protectors[i])) {
            causes->line->protector = &v8_protectors[i];
            return true;
        }
    }
    return false;
}

static enum trouble judge_helper(struct causes *causes, const struct sample *sample,
                                 const struct stack *stack, const struct sign *sign)
{
    enum tier tier = causes->walker->unit->code.tier;
    if (!sign || sign->trouble == ENDLESS_COMPILING)
        return NO_TROUBLE;
    enum trouble trouble = tier >= sign->tier ? sign->trouble : NO_TROUBLE;
    if (trouble == MANY_TARGETS && stack->native.count == 0)
        remember(&causes->line->targets, sample->registers[CLOSURE_REGISTER]);
    return sign->is_access ? judge_access(causes, sample, stack, trouble) : trouble;
}

static enum trouble judge(struct causes *causes, const struct sample *sample,
                          const struct stack *stack)
{
    const struct code_unit *unit = causes->walker->unit;
    const struct stack_frame *place = stack_place(stack);
    if (stack->state == CPU_GC)
        return COLLECTING;
    if (!place || !unit)
        return NO_TROUBLE;
    const struct sign *sign = meaning_of(causes, stack->symbol).sign;
    if (sign && sign->trouble == THROWING)
        return THROWING;
    /* Nobody can mend Node's own JavaScript, and its inline caches are megamorphic by design. */
    if (place->function->package && strcmp(place->function->package, NODE_PACKAGE) == 0)
        return NO_TROUBLE;
    if (stack->state == CPU_COMPILER)
        return sign && sign->trouble == ENDLESS_COMPILING ? ENDLESS_COMPILING : NO_TROUBLE;
    if (causes->settings->harmful)
        return stack->native.count == 0 ? JIT_OFF : NO_TROUBLE;
    /* A function that runs only once, as a bundle's top level does, stays in the interpreter. */
    if (unit->code.tier != IGNITION && unit->bytecode_size > causes->settings->largest_taken &&
        place == stack->frames)
        return TOO_LARGE;

    causes->line = cache_get(causes->by_line, hash_number(place->function->hash, place->line));
    if (!causes->line)
        return NO_TROUBLE;
    if (lacks_fast_path(causes, stack, place))
        return FAST_PATH_OFF;
    if (is_optimized(unit->code.tier) && place == stack->frames && has_stray_read(causes))
        return STRAY_READ;
    return stack->state == CPU_RUNTIME ? judge_helper(causes, sample, stack, sign) : NO_TROUBLE;
}

const struct cause *v8_classify(struct causes *causes, const struct sample *sample,
                                const struct stack *stack)
{
    causes->line = NULL;
    causes->trouble = judge(causes, sample, stack);
    return causes->trouble == NO_TROUBLE ? NULL : &v8_troubles[causes->trouble];
}

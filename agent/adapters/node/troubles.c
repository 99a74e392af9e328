#include "agent/adapters/node/troubles.h"
#include "agent/adapters/common/javascript/troubles.h"

#define OUT_OF_BOUNDS(text)                                                                        \
    {                                                                                              \
        .id = "out-of-bounds", .limit = 0.2, .message = (text),                                    \
        .advice = "Compare the index with 0 and with the length before you use it, with < and "    \
                  "not <=. Do not read past the end and then test the result for undefined or "    \
                  "NaN."                                                                           \
    }

#define IN_DICTIONARY_MODE(text)                                                                   \
    {                                                                                              \
        .id = "dictionary-objects", .limit = 0.2, .advice = (text),                                \
        .message =                                                                                 \
            "{place} works on objects in dictionary mode, so each access searches a hash table"    \
    }

const struct cause v8_troubles[TROUBLES] = {
    [COLLECTING] = {CAUSE_COLLECTING,
                    .message = "the garbage collector is busy, and {place} sets it off most",
                    .advice = "Allocate less: reuse objects and arrays, and keep fewer of them "
                              "alive. If the heap is near its limit, raise --max-old-space-size; "
                              "for many short-lived objects, raise --max-semi-space-size."},
    [JIT_OFF] = {CAUSE_JIT_OFF,
                 .message = "a flag of V8 holds the JIT back, so {place} runs slow code",
                 .advice = "Start Node without that flag. Look for it on the command line, in "
                           "NODE_OPTIONS and in calls of v8.setFlagsFromString."},
    [TOO_LARGE] = {CAUSE_TOO_LARGE, .message = "{place} is in too large a function to be optimised",
                   .advice = "TurboFan takes on at most 60 KB of bytecode. Split {function} into "
                             "smaller functions, or have its generator emit several."},
    [ENDLESS_COMPILING] = {.id = "endless-compiling",
                           .warm_up = 1,
                           .message = "{place} keeps compiling new code, which starts unoptimised "
                                      "each time",
                           .advice = "Call eval, new Function, new RegExp or vm once and keep the "
                                     "result. Pass what varies as an argument, and not in the "
                                     "source text."},
    [THROWING] = {CAUSE_THROWING,
                  .message =
                      "{place} keeps making or throwing exceptions, each of which walks the stack",
                  .advice = "Return a value for a case that is expected, and throw only for what "
                            "is rare."},
    [FAST_PATH_OFF] = {.id = "fast-path-off",
                       .limit = 0.2,
                       .message = "{place} calls a builtin whose fast path V8 has turned off for "
                                  "good",
                       .advice = "One such change slows every use in the thread, even if it is "
                                 "undone. Polyfills and their feature tests often make it. Run "
                                 "Node once with --trace-protector-invalidation to see when it "
                                 "happens, and take that code out."},
    [STRAY_READ] = OUT_OF_BOUNDS("{place} has used an index that is out of bounds"),
    [STRAY_INDEX] = OUT_OF_BOUNDS("{place} uses an index that is out of bounds"),
    [STRAY_STRING_INDEX] = OUT_OF_BOUNDS("{place} has used an index that is out of bounds"),
    [CHANGING_SHAPES] = {CAUSE_CHANGING_SHAPES,
                         .message = "{place} changes or searches an object's shape in V8's runtime "
                                    "at every access",
                         .advice = "This follows delete, a change of prototype, and ever new "
                                   "property names. Create each object with all of its properties, "
                                   "set one to undefined instead of deleting it, and use a Map for "
                                   "keys that vary."},
    [MANY_SHAPES] = {CAUSE_MANY_SHAPES,
                     .message = "{place} meets objects of many shapes (megamorphic), so each "
                                "access is a look-up",
                     .advice = "Give these objects one shape: the same properties in the same "
                               "order, from one literal or one class that is defined once. Keep "
                               "what varies in a field's value, and not in its name or in a new "
                               "class."},
    [MANY_KEYS] = {.id = "megamorphic-key",
                   .limit = 0.25,
                   .message = "{place} has met many keys or shapes, or an index out of bounds, so "
                              "each [key] is a look-up (megamorphic)",
                   .advice = "For an array, check the index first: one that is negative leaves the "
                             "access slow for good. For keys that vary, use a Map, or name each "
                             "property in the code and give the objects one shape."},
    [MANY_TARGETS] = {CAUSE_MANY_CALLEES,
                      .message = "{place} calls many different functions (megamorphic), so none is "
                                 "inlined",
                      .advice = "Have this call reach one function, and pass what varies as data "
                                "or keep it in a field. Define functions and classes once, outside "
                                "the code that runs often."},
    [PROXY] = {CAUSE_PROXY,
               .message =
                   "{place} goes through a Proxy, whose traps are looked up and checked each time",
               .advice = "Work on the plain object in hot code, or read each value once, before "
                         "the loop."},
    [DYNAMIC_SCOPE] = {CAUSE_DYNAMIC_SCOPE,
                       .message = "{place} looks its variables up by name, since a with or an eval "
                                  "may hide them",
                       .advice = "Take the with statement or the direct eval out of {function} and "
                                 "the functions around it."},
    [UNCACHED_ACCESS] = {CAUSE_UNCACHED_ACCESS,
                         .message = "{place} has an access that the optimiser could not specialise",
                         .advice = "Look for arrays that are sparse or frozen. Use plain objects "
                                   "of one shape, and fill arrays from the start."},
    [MIXED_TYPES] = {CAUSE_MIXED_TYPES,
                     .message = "{place} computes with values of mixed types, so each operation is "
                                "a call",
                     .advice = "Keep the operands numbers. Convert strings once, where they come "
                               "in, and look for undefined from a missing property or a read that "
                               "is out of bounds."},
    [DICTIONARY + DICTIONARY_UNEXPLAINED] = IN_DICTIONARY_MODE(
        "Make these objects with a literal or a class, and neither delete nor redefine their "
        "properties."),
    [DICTIONARY + DICTIONARY_WITHOUT_PROTOTYPE] = IN_DICTIONARY_MODE(
        "Make records with a literal or a class in place of Object.create(null), and use a Map for "
        "keys that vary."),
    [DICTIONARY + DICTIONARY_AFTER_DELETE] = IN_DICTIONARY_MODE(
        "Set the property to undefined instead of deleting it, or make a new object without it."),
    [DICTIONARY + DICTIONARY_WITH_ACCESSOR] = IN_DICTIONARY_MODE(
        "Define the getter once, in the class or on the prototype, and declare no field of the "
        "same name."),
    [DICTIONARY + DICTIONARY_OF_MANY_KEYS] = IN_DICTIONARY_MODE(
        "Use a Map for keys that vary. If they are fixed, write them all in one literal."),
};

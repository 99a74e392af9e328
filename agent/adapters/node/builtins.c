#include "agent/adapters/node/builtins.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/node/objects/code.h"

#include "agent/adapters/common/javascript/names.h"
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define BUILTIN_PREFIX "Builtins_"
#define NATIVE_PREFIX "v8::internal::Builtin_"
#define RUNTIME "v8::internal::Runtime_"

enum { NAME_SIZE = 128 };

static const struct {
    const char *patterns;
    enum role role;
} roles[] = {
    {"CEntry*|CallApi*|Adaptor*|*ConstructStub*|JS*Entry*|RunMicrotasks*|*HandleApi*", GATE},
    {"*FunctionCallbackArguments*|v8::internal::Invoke*", GATE},
    {"InterpreterE*|InterpreterPush*", INTERPRETER},
    {"*Handler", HANDLER},
};

/* These break the rules below, or are what optimised code calls in place of a builtin. */
static const struct {
    const char *patterns, *name;
} special_names[] = {
    {"ArrayTimSort|ArrayPrototypeSort", "Array.prototype.sort"},
    {"ArrayIndexOf*", "Array.prototype.indexOf"},
    {"ArrayIncludes*", "Array.prototype.includes"},
    {"StringIndexOf", "String.prototype.indexOf"},
    {"StringToLowerCaseIntl", "String.prototype.toLowerCase"},
    {"StringFastLocaleCompare", "String.prototype.localeCompare"},
    {"RegExpPrototypeTest*", "RegExp.prototype.test"},
    {"RegExpPrototypeExec*", "RegExp.prototype.exec"},
    {"RegExpPrototypeReplace|RegExpReplace", "String.prototype.replace"},
    {"RegExpPrototypeSplit|RegExpSplit", "String.prototype.split"},
    {"RegExpPrototypeMatch|RegExpMatchFast", "String.prototype.match"},
    {"RegExpPrototypeSearch|RegExpSearchFast", "String.prototype.search"},
    {"RegExpPrototypeMatchAll", "String.prototype.matchAll"},
    {"RegExpPrototype*Getter|*PrototypeGet?*Length|*PrototypeGetSize|*Continuation", NULL},
    {"FindOrderedHashMapEntry", "Map look-up"},
    {"FindOrderedHashSetEntry", "Set look-up"},
    {"WeakMapLookupHashIndex", "WeakMap look-up"},
    {"DateTimeFormatInternalFormat", "Intl.DateTimeFormat.prototype.format"},
    {"NumberFormatInternalFormatNumber", "Intl.NumberFormat.prototype.format"},
    {"CollatorInternalCompare", "Intl.Collator.prototype.compare"},
    {"NumberParseInt|ParseInt", "parseInt"},
    {"NumberParseFloat", "parseFloat"},
    {"NumberConstructor", "Number"},
    {"StringConstructor", "String"},
    {"BigIntConstructor", "BigInt"},
    {"SymbolConstructor", "Symbol"},
    {"GlobalEval|" RUNTIME "ResolvePossiblyDirectEval", "eval"},
    {"CloneObjectIC*|CopyDataProperties*|" RUNTIME "CopyDataProperties*", "{...spread}"},
    {"IterableToList*", "[...spread]"},
    {"ForInEnumerate|ForInFilter|" RUNTIME "ForInEnumerate", "for...in"},
    {"DeleteProperty|" RUNTIME "DeleteProperty", "delete"},
    {RUNTIME "Throw|" RUNTIME "ReThrow|" RUNTIME "UnwindAndFindExceptionHandler", "throw"},
};

/* A builtin is named by its object, and then "Constructor", "Prototype" and a method, or one of the
 * object's own functions or methods. An object goes before any that its name begins with. */
static const struct {
    const char *prefix, *name, *functions, *methods;
} objects[] = {
    {"ArrayBuffer", "ArrayBuffer", "IsView", ""},
    {"ArrayIterator", "ArrayIterator", "", ""},
    {"Array", "Array", "From|Of|IsArray",
     "Map|Filter|ForEach|Every|Some|Reduce|ReduceRight|Concat|Shift|Unshift|Push|Pop"},
    {"Atomics", "Atomics", "Wait|Notify|Load|Store|Add|Sub|Exchange|CompareExchange", ""},
    {"BigInt", "BigInt", "AsIntN|AsUintN", ""},
    {"Collator", "Intl.Collator", "", ""},
    {"DataView", "DataView", "", ""},
    {"DateTimeFormat", "Intl.DateTimeFormat", "", ""},
    {"Date", "Date", "Now|Parse|UTC", ""},
    {"DisplayNames", "Intl.DisplayNames", "", ""},
    {"Error", "Error", "CaptureStackTrace", ""},
    {"FastFunction", "Function", "", ""},
    {"Function", "Function", "", ""},
    {"Generator", "Generator", "", ""},
    {"Global", "", "??codeURI*|Escape|Unescape", ""},
    {"Json", "JSON", "Parse|Stringify", ""},
    {"ListFormat", "Intl.ListFormat", "", ""},
    {"Locale", "Intl.Locale", "", ""},
    {"Map", "Map", "GroupBy", ""},
    {"Math", "Math", "*", ""},
    {"NumberFormat", "Intl.NumberFormat", "", ""},
    {"Number", "Number", "Is*", ""},
    {"Object", "Object",
     "Assign|Keys|Values|Entries|FromEntries|Create|Freeze|Seal|DefinePropert*|GetOwn*|"
     "?etPrototypeOf|HasOwn|GroupBy|Is*",
     ""},
    {"PluralRules", "Intl.PluralRules", "", ""},
    {"Promise", "Promise", "All|AllSettled|Any|Race", ""},
    {"Proxy", "Proxy", "", ""},
    {"Reflect", "Reflect", "*", ""},
    {"RegExp", "RegExp", "", ""},
    {"RelativeTimeFormat", "Intl.RelativeTimeFormat", "", ""},
    {"Segmenter", "Intl.Segmenter", "", ""},
    {"Set", "Set", "", ""},
    {"String", "String", "FromCharCode|FromCodePoint|Raw", ""},
    {"TypedArray", "TypedArray", "From|Of", ""},
    {"WeakMap", "WeakMap", "", "Get"},
    {"WeakRef", "WeakRef", "", "Deref"},
    {"WeakSet", "WeakSet", "", ""},
};

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* V8 adds "Intl" to the name of a method that has another form for builds without ICU. */
static const char *write_member(char *name, const char *object, const char *joint,
                                const char *member)
{
    size_t length = strlen(member);
    length -= js_name_matches("?*Intl", member) ? strlen("Intl") : 0;
    if (length == 0)
        return NULL;
    int first = isupper((unsigned char)member[1]) ? *member : tolower((unsigned char)*member);
    snprintf(name, NAME_SIZE, "%s%s%c%.*s", object, *object ? joint : "", first, (int)length - 1,
             member + 1);
    return name;
}

static const char *name_in_javascript(const char *builtin, char name[NAME_SIZE])
{
    for (size_t i = 0; i < COUNT_OF(special_names); i++)
        if (js_name_matches(special_names[i].patterns, builtin))
            return special_names[i].name;
    size_t i = 0;
    while (i < COUNT_OF(objects) && !after(builtin, objects[i].prefix))
        i++;
    if (i == COUNT_OF(objects))
        return NULL;

    const char *member = after(builtin, objects[i].prefix), *method = after(member, "Prototype");
    if (strcmp(member, "Constructor") == 0) {
        snprintf(name, NAME_SIZE, "new %s", objects[i].name);
        return name;
    }
    if (method || js_name_matches(objects[i].methods, member))
        return write_member(name, objects[i].name, ".prototype.", method ? method : member);
    return js_name_matches(objects[i].functions, member)
               ? write_member(name, objects[i].name, ".", member)
               : NULL;
}

static bool fill_builtin(void *data, uint64_t key, void *value)
{
    const struct builtins *builtins = data;
    const char *own = after(builtins->wanted, BUILTIN_PREFIX),
               *native = after(builtins->wanted, NATIVE_PREFIX),
               *symbol = own ? own : builtins->wanted;
    struct routine *builtin = value;
    char name[NAME_SIZE];
    (void)key;
    for (size_t i = COUNT_OF(roles); i-- > 0;)
        if (js_name_matches(roles[i].patterns, symbol) && (own || roles[i].role == GATE))
            builtin->role = roles[i].role;
    if (builtin->role == HANDLER) {
        v8_opcode_of_handler(symbol, strlen(symbol), name, sizeof name);
        builtin->opcode = store_text(builtins->engine->store, name);
    } else if (builtin->role == HELPER) {
        builtin->function = store_function(
            builtins->engine->store,
            (struct function){.name = name_in_javascript(native ? native : symbol, name),
                              .is_builtin = true});
    }
    return (builtin->name = store_text(builtins->engine->store, symbol)) != NULL;
}

void v8_builtins_open(struct builtins *builtins, const struct engine *engine)
{
    static const struct cache_type type = {.size = sizeof(struct routine), .fill = fill_builtin};
    builtins->engine = engine;
    builtins->by_name = cache_open(engine->store, &type, builtins);
}

const struct routine *v8_builtin_named(struct builtins *builtins, const char *symbol)
{
    static const struct routine unknown = {.role = HELPER};
    builtins->wanted = symbol;
    const struct routine *builtin =
        symbol ? cache_get(builtins->by_name, hash_text(0, symbol)) : NULL;
    return builtin ? builtin : &unknown;
}

/* In a stripped Node, the builtins are the code that has no unwind data, and its second copy. */
static bool is_builtin(const struct engine *engine, struct native_function function,
                       uint64_t address)
{
    struct span span;
    if (!engine->module || function.module != engine->module)
        return false;
    if (engine->has_names)
        return function.symbol && after(function.symbol, BUILTIN_PREFIX);
    return !span_has(engine->module->text, address) ||
           !module_function_at(engine->module, address, &span);
}

/* Nearly every stack passes the same few addresses, such as that of Ignition's call. Only one that
 * is in V8 is remembered, since the others may be put to a new use. */
const struct routine *v8_builtin_at(struct builtins *builtins, const struct sample *sample,
                                    uint64_t address)
{
    const struct engine *engine = builtins->engine;
    struct known_address *known =
        &builtins->known[hash_number(0, address) % COUNT_OF(builtins->known)];
    if (known->address == address && known->era == store_era(engine->store))
        return known->builtin;
    struct native_function function = native_function_at(sample, address);
    const struct routine *builtin =
        is_builtin(engine, function, address)
            ? v8_builtin_named(builtins, engine->has_names ? function.symbol : NULL)
            : NULL;
    if (engine->module && function.module == engine->module)
        *known = (struct known_address){address, store_era(engine->store), builtin};
    return builtin;
}

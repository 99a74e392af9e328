#include "methods.h"

#include "agent/adapters/common/clock.h"
#include "names.h"

enum { MOST_LINES = 1 << 15, ACCESS_NATIVE = 0x100 /* in the class file format */ };

struct names {
    char method[NAME_SIZE], descriptor[NAME_SIZE];
    uint64_t class;
};

/* A text in the constant pool proves that the address is a method's. */
static bool read_names(const struct jvm *jvm, uint64_t constant, struct names *names)
{
    const struct layout *at = &jvm->at;
    struct target *target = jvm->target;
    uint64_t pool = target_u64(target, constant + at->constant_pool);
    names->class = target_u64(target, pool + at->pool_class);
    return hotspot_read_constant(jvm, pool, target_u16(target, constant + at->constant_name),
                                 names->method) &&
           hotspot_read_constant(jvm, pool, target_u16(target, constant + at->constant_signature),
                                 names->descriptor) &&
           names->descriptor[0] == '(';
}

static const char *read_file_name(const struct methods *methods, const struct method *method,
                                  uint64_t class)
{
    const struct jvm *jvm = methods->jvm;
    uint64_t index = jvm->at.pool_source != ABSENT ? method->pool + jvm->at.pool_source
                                                   : class + jvm->at.class_source;
    char source[NAME_SIZE];
    if (!hotspot_read_constant(jvm, method->pool, target_u16(jvm->target, index), source))
        return NULL;
    return hotspot_file_name(jvm->store, method->class->name, source,
                             methods->classes.launched_file);
}

/* ---- Lines -------------------------------------------------------------------------------- */

static uint32_t read_signed(const struct jvm *jvm, uint64_t *address)
{
    uint32_t number = hotspot_read_number(jvm, address);
    return (number >> 1) ^ (0 - (number & 1));
}

/* A byte holds both steps, or says that two numbers follow. Without `lines` this only counts. */
static size_t decode_lines(const struct jvm *jvm, struct span table, struct line_start *lines,
                           size_t room)
{
    struct line_start start = {0};
    size_t count = 0;
    for (uint64_t address = table.start; address < table.end && count < room; count++) {
        uint8_t steps = target_u8(jvm->target, address++);
        if (steps == 0)
            break;
        start.bci += steps == UINT8_MAX ? read_signed(jvm, &address) : steps >> 3;
        start.line += steps == UINT8_MAX ? read_signed(jvm, &address) : steps & 7;
        if (start.bci > UINT16_MAX || start.line > UINT16_MAX)
            return 0;
        if (lines)
            lines[count] = start;
    }
    return count;
}

/* The table follows the bytecode. */
static void read_lines(const struct jvm *jvm, uint64_t constant, struct method *method)
{
    const struct layout *at = &jvm->at;
    uint64_t words = target_u32(jvm->target, constant + at->constant_words);
    struct span table = {method->bytecode.end, constant + 8 * words};
    if (!(target_u16(jvm->target, constant + at->constant_flags) & at->has_lines))
        return;
    size_t count = decode_lines(jvm, table, NULL, MOST_LINES);
    if ((method->lines = store_allocate(jvm->store, count, sizeof *method->lines)))
        method->line_count = decode_lines(jvm, table, method->lines, count);
    for (size_t i = 0; i < method->line_count; i++)
        method->lines[i].file =
            hotspot_source_map_apply(&method->class->source_map, &method->lines[i].line);
}

/* The table is in no order. Of two entries for one bytecode, the JVM takes the first for that very
 * bytecode and the last for those after it. */
static struct line_start line_at(const struct method *method, uint32_t bci)
{
    struct line_start best = {0};
    for (size_t i = 0; i < method->line_count; i++) {
        struct line_start start = method->lines[i];
        if (start.bci == bci)
            return start;
        if (start.bci < bci && start.bci >= best.bci)
            best = start;
    }
    return best;
}

struct stack_frame hotspot_frame_of(const struct methods *methods, struct java_frame frame)
{
    const struct method *method = frame.method;
    if (frame.bci < 0 && method->line_count != 1)
        return (struct stack_frame){.function = method->function};
    struct line_start start = line_at(method, frame.bci < 0 ? 0 : (uint32_t)frame.bci);
    if (!start.file)
        return (struct stack_frame){.function = method->function, .line = start.line};
    struct function moved = *method->function;
    moved.file = start.file;
    moved.line = 0;
    return (struct stack_frame){.function = store_function(methods->jvm->store, moved),
                                .line = start.line};
}

/* ---- The cache ---------------------------------------------------------------------------- */

/* This changes when classes are unloaded, or one is redefined and the address is used again. */
static uint64_t read_stamp(const struct jvm *jvm, uint64_t address)
{
    const struct layout *at = &jvm->at;
    uint64_t constant = target_u64(jvm->target, address + at->method_constant),
             pool = target_u64(jvm->target, constant + at->constant_pool),
             name = target_u16(jvm->target, constant + at->constant_name);
    uint64_t class = jvm->unloading_counter ? 0 : target_u64(jvm->target, pool + at->pool_class);
    return pool ? hash_number(hash_number(constant ^ name << 48, pool),
                              hotspot_class_stamp(jvm, class))
                : 0;
}

/* A redefined method outlives at least one collection, so a check each second is enough for it. */
static uint64_t stamp_method(void *data, uint64_t address)
{
    const struct methods *methods = data;
    const struct jvm *jvm = methods->jvm;
    struct method *known = cache_peek(methods->by_address, address);
    if (known && jvm->unloading_counter && known->checked_at >= jvm->unloaded_at &&
        (!jvm->can_redefine || jvm->now - known->checked_at < NANOSECONDS_PER_SECOND))
        return known->stamp;
    uint64_t stamp = read_stamp(jvm, address);
    if (known && known->stamp == stamp)
        known->checked_at = jvm->now;
    return stamp;
}

static void name_method(const struct methods *methods, const struct names *names,
                        struct method *method)
{
    struct store *store = methods->jvm->store;
    const struct java_class *class = method->class;
    method->is_glue = hotspot_is_glue(class->name);
    method->makes_exception =
        class->is_throwable &&
        (strcmp(names->method, "<init>") == 0 || strcmp(names->method, "fillInStackTrace") == 0);
    bool is_continuation = strcmp(class->name, "jdk/internal/vm/Continuation") == 0;
    method->enters_virtual_thread =
        is_continuation && (method->is_native ? strcmp(names->method, "enterSpecial")
                                              : strcmp(names->method, "enter")) == 0;
    method->parks_virtual_thread = is_continuation && strcmp(names->method, "doYield") == 0;
    bool is_builtin = method->is_native || method->makes_exception;
    bool is_generated = !method->line_count && strchr(class->name, '$');
    method->function = store_function(
        store, (struct function){.name = hotspot_function_name(store, class->name, names->method,
                                                               names->descriptor),
                                 .file = read_file_name(methods, method, names->class),
                                 .package = class->package,
                                 .line = line_at(method, 0).file ? 0 : line_at(method, 0).line,
                                 .is_own = class->is_own && !is_builtin && !is_generated,
                                 .is_builtin = is_builtin});
    if (method->function)
        method->short_name = method->function->name + hotspot_package_length(class->name);
}

static bool fill_method(void *data, uint64_t address, void *value)
{
    const struct methods *methods = data;
    const struct jvm *jvm = methods->jvm;
    const struct layout *at = &jvm->at;
    uint64_t constant = target_u64(jvm->target, address + at->method_constant),
             code = constant + at->constant_size;
    struct names names;
    if (!read_names(jvm, constant, &names))
        return false;
    struct method *method = value;
    *method = (struct method){
        .address = address,
        .pool = target_u64(jvm->target, constant + at->constant_pool),
        .class = hotspot_class(&methods->classes, names.class),
        .bytecode = {code, code + target_u16(jvm->target, constant + at->constant_code_size)},
        .is_native = target_u16(jvm->target, address + at->method_access) & ACCESS_NATIVE,
        .stamp = read_stamp(jvm, address),
        .checked_at = jvm->now};
    if (!method->class)
        return false;
    read_lines(jvm, constant, method);
    name_method(methods, &names, method);
    return method->function && !hotspot_jvm_is_unloading(jvm);
}

void hotspot_methods_open(struct methods *methods, struct jvm *jvm)
{
    static const struct cache_type type = {sizeof(struct method), stamp_method, fill_method};
    methods->jvm = jvm;
    methods->by_address = cache_open(jvm->store, &type, methods);
    hotspot_classes_open(&methods->classes, jvm);
}

const struct method *hotspot_method(const struct methods *methods, uint64_t address)
{
    return hotspot_method_at(methods, address, UINT64_MAX);
}

/* Even a method with the name that was there before may be a third one, loaded after a second. So
 * the stamps decide only where nothing tells of unloading. */
const struct method *hotspot_method_at(const struct methods *methods, uint64_t address,
                                       uint64_t time)
{
    const struct jvm *jvm = methods->jvm;
    if (!address || address % 8 || !jvm->at.has[PART_NAMES] || time < jvm->unloaded_at)
        return NULL;
    return cache_get_at(methods->by_address, address, jvm->unloading_counter ? UINT64_MAX : time);
}

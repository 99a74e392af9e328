#include "functions.h"

#include "agent/probe/kit/text.h"
#include "packages.h"
#include "values.h"

#include <stdio.h>

enum {
    MOST_CODE_WORDS = 1 << 24,
    MOST_NESTING = 32,
    MOST_SEARCHES = 32,
    LONGEST_NAME = 400,
    DEFINITION_TYPE_MASK = 0xf,
    DEFINED_IN_RUBY = 0,
    DEFINED_IN_C = 1
};

#define LONGEST_TRUST (8 * SECOND)

struct method {
    struct age age;
    const struct function *function;
};

void ruby_functions_open(struct functions *functions, const struct ruby *ruby)
{
    static const struct cache_type iseq = {.size = sizeof(struct iseq)},
                                   method = {.size = sizeof(struct method)};
    *functions = (struct functions){ruby, cache_open(ruby->store, &iseq, NULL),
                                    cache_open(ruby->store, &method, NULL), .launchers = ""};
    const struct module *program = target_program(ruby->target);
    if (program && program->name > program->path)
        snprintf(functions->launchers, sizeof functions->launchers, "%.*s",
                 (int)(program->name - program->path - 1), program->path);
}

/* Memory that cannot be read is that of a process that has ended, where nothing changes. */
static bool is_trusted(const struct ruby *ruby, struct age *age, uint64_t object, bool is_doubted)
{
    uint64_t patience = smaller((age->checked - age->first_seen) / 2, LONGEST_TRUST), flags;
    if (age->stamp && ruby->now - age->checked <= (is_doubted ? 0 : patience))
        return true;
    if (age->stamp && !target_read(ruby->target, object, &flags, sizeof flags))
        return true;
    age->checked = ruby->now;
    return false;
}

/* ---- Methods ------------------------------------------------------------------------------- */

uint64_t ruby_method_in(struct view view, uint64_t env)
{
    uint64_t method = ruby_view_word(view, env + (uint64_t)ENV_METHOD);
    if (ruby_type_of(view.ruby, method) == TYPE_SPECIAL_VARIABLES)
        method = target_u64(view.ruby->target, method + 8);
    return ruby_type_of(view.ruby, method) == TYPE_METHOD ? method : 0;
}

/* Gives a method's iseq or C function, if it was defined in that way. */
static uint64_t code_of(const struct ruby *ruby, uint64_t method, unsigned way)
{
    uint64_t definition = method ? target_u64(ruby->target, method + METHOD_DEFINITION) : 0;
    return definition && (target_u8(ruby->target, definition) & DEFINITION_TYPE_MASK) == way
               ? target_u64(ruby->target, definition + DEFINITION_CODE)
               : 0;
}

bool ruby_is_c_method(const struct ruby *ruby, uint64_t method)
{
    return code_of(ruby, method, DEFINED_IN_C) != 0;
}

static const char *prefix_of(const struct ruby *ruby, uint64_t method)
{
    const char *prefix = ruby_method_prefix(ruby, target_u64(ruby->target, method + METHOD_CLASS));
    return prefix ? prefix : "";
}

/* Ruby also gives a frame of this kind to a few methods that have no C function, as Proc#call. */
const struct function *ruby_c_method(struct functions *functions, uint64_t address)
{
    const struct ruby *ruby = functions->ruby;
    struct method *method = cache_get(functions->methods, address);
    if (!method || is_trusted(ruby, &method->age, address, false))
        return method ? method->function : NULL;

    uint64_t id = target_u64(ruby->target, target_u64(ruby->target, address + METHOD_DEFINITION) +
                                               DEFINITION_NAME);
    uint64_t stamp = hash_number(id, target_u64(ruby->target, address + METHOD_CLASS));
    if (ruby_type_of(ruby, address) != TYPE_METHOD)
        *method = (struct method){0};
    else if (stamp != method->age.stamp || !method->function) {
        const char *name = ruby_id_name(ruby, id);
        const struct module *module =
            target_module_at(ruby->target, code_of(ruby, address, DEFINED_IN_C));
        struct function function = {
            .name = name ? store_format(ruby->store, "%s%s", prefix_of(ruby, address), name) : NULL,
            .package = module && module != ruby->module ? ruby_package_of(ruby->store, module->path)
                                                        : NULL,
            .is_builtin = true};
        *method =
            (struct method){{stamp, ruby->now, ruby->now}, store_function(ruby->store, function)};
    }
    return method->function;
}

/* ---- Iseqs --------------------------------------------------------------------------------- */

static bool read_text(const struct ruby *ruby, uint64_t string, char *text, size_t size)
{
    struct span bytes = ruby_string_bytes(ruby, string);
    return target_text(ruby->target, bytes.start, bytes.end - bytes.start, ENCODING_UTF8, text,
                       size);
}

/* The path is a String, or a pair of the path as it was given and the real one. Code from `eval` or
 * -e has no real one. The given one is what backtraces show, so it is taken where it is whole. */
static bool read_file(const struct ruby *ruby, uint64_t path, char *file, size_t size)
{
    if (ruby_type_of(ruby, path) != TYPE_ARRAY)
        return read_text(ruby, path, file, size);
    uint64_t real = ruby_array_item(ruby, path, 1);
    return read_text(ruby, ruby_array_item(ruby, path, 0), file, size) &&
           (file[0] == '/' || ruby_type_of(ruby, real) != TYPE_STRING ||
            read_text(ruby, real, file, size));
}

/* A block's environment leads out to that of its method, which has the method's entry. */
static const char *find_prefix(struct view view, uint64_t env, uint64_t outermost)
{
    for (int i = 0; env && i < MOST_NESTING; i++) {
        uint64_t method = ruby_method_in(view, env);
        if (code_of(view.ruby, method, DEFINED_IN_RUBY) == outermost)
            return prefix_of(view.ruby, method);
        if (ruby_view_word(view, env + ENV_FLAGS) & ENV_IS_OUTERMOST)
            break;
        env = ruby_view_word(view, env + (uint64_t)ENV_OUTER) & ~UINT64_C(3);
    }
    return NULL;
}

/* A label is as in "block in total", and ends with the base label, before which the class goes.
 * Code from `eval` may have "<compiled>" instead. It goes by the base label, as in backtraces. */
static const char *full_name(const struct ruby *ruby, uint64_t body, const char *prefix)
{
    struct target *target = ruby->target;
    char label[LONGEST_NAME], base[LONGEST_NAME];
    struct span whole = ruby_string_bytes(ruby, target_u64(target, body + BODY_LABEL));
    struct span end = ruby_string_bytes(ruby, target_u64(target, body + BODY_BASE_LABEL));
    size_t length = target_text(target, whole.start, whole.end - whole.start, ENCODING_UTF8, label,
                                sizeof label);
    if (!length ||
        !target_text(target, end.start, end.end - end.start, ENCODING_UTF8, base, sizeof base))
        return NULL;
    size_t head = smaller((whole.end - whole.start) - (end.end - end.start), length);
    if (whole.end - whole.start < end.end - end.start ||
        strncmp(base, label + head, length - head) != 0)
        head = 0;
    return store_format(ruby->store, "%.*s%s%s", (int)head, label, prefix, base);
}

static void name_iseq(struct functions *functions, struct view view, uint64_t env,
                      struct iseq *iseq)
{
    const struct ruby *ruby = functions->ruby;
    struct target *target = ruby->target;
    uint64_t outermost = target_u64(target, iseq->body + ruby->layout->body_method);
    bool is_in_method =
        target_u32(target, target_u64(target, outermost + ISEQ_BODY) + BODY_TYPE) == ISEQ_METHOD;
    const char *prefix = is_in_method ? find_prefix(view, env, outermost) : "";
    iseq->lacks_class = !prefix && (!env || ++iseq->searches < MOST_SEARCHES);
    if (iseq->function && !prefix)
        return;

    char path[PATH_MAX];
    const char *name = full_name(ruby, iseq->body, prefix ? prefix : "");
    if (!name)
        return;
    uint32_t line = target_u32(target, iseq->body + BODY_FIRST_LINE);
    line = (int32_t)line < 0 ? 0 : line >> (ruby->layout->release == 301); /* It was an Integer. */
    struct function function = {.name = name, .line = line};
    if (read_file(ruby, target_u64(target, iseq->body + BODY_PATH), path, sizeof path))
        ruby_place_function(ruby, functions->launchers, path, &function);
    iseq->function = store_function(ruby->store, function);
}

/* Gives 0 unless the body has bytecode. */
static uint64_t stamp_of(const struct ruby *ruby, uint64_t body, struct span *code)
{
    uint64_t start = target_u64(ruby->target, body + BODY_CODE);
    uint64_t words = target_u32(ruby->target, body + BODY_CODE_WORDS);
    *code = (struct span){start, start + 8 * words};
    if (code->start >= code->end || !start || words > MOST_CODE_WORDS)
        return 0;
    uint64_t stamp = hash_number(hash_number(body, start), words);
    stamp = hash_number(stamp, target_u64(ruby->target, body + BODY_LABEL));
    return hash_number(stamp, target_u64(ruby->target, body + BODY_PATH));
}

static void read_iseq(struct functions *functions, uint64_t address, struct iseq *iseq)
{
    const struct ruby *ruby = functions->ruby;
    struct span code;
    uint64_t body = ruby_type_of(ruby, address) == TYPE_ISEQ
                        ? target_u64(ruby->target, address + ISEQ_BODY)
                        : 0;
    uint64_t stamp = stamp_of(ruby, body, &code);
    if (!stamp)
        *iseq = (struct iseq){0};
    if (stamp == iseq->age.stamp)
        return;
    *iseq = (struct iseq){.age = {stamp, ruby->now, ruby->now},
                          .address = address,
                          .body = body,
                          .code = code,
                          .type = target_u32(ruby->target, body + BODY_TYPE),
                          .lacks_class = true,
                          .lines = ruby_read_lines(ruby, body, (code.end - code.start) / 8)};
    ranges_remove(&functions->by_code, code);
    ranges_add(&functions->by_code, (struct range){code, .place = address});
}

struct iseq *ruby_iseq_of(struct functions *functions, struct view view, const struct frame *frame,
                          uint64_t pc)
{
    struct iseq *iseq = cache_get(functions->iseqs, frame->iseq);
    if (!iseq)
        return NULL;
    /* A program counter within code that the body still has saves reading the iseq itself. */
    if (!is_trusted(functions->ruby, &iseq->age, iseq->body, !ruby_iseq_has(iseq, pc)) &&
        !(ruby_iseq_has(iseq, frame->pc) &&
          stamp_of(functions->ruby, iseq->body, &(struct span){0}) == iseq->age.stamp))
        read_iseq(functions, frame->iseq, iseq);
    if (iseq->lacks_class)
        name_iseq(functions, view, frame->env, iseq);
    return iseq->function ? iseq : NULL;
}

struct iseq *ruby_iseq_around(struct functions *functions, struct view view, uint64_t pc)
{
    const struct range *range = ranges_find(&functions->by_code, pc);
    struct iseq *iseq =
        range ? ruby_iseq_of(functions, view, &(struct frame){.iseq = range->place}, 0) : NULL;
    return ruby_iseq_has(iseq, pc) ? iseq : NULL;
}

uint32_t ruby_iseq_line(const struct iseq *iseq, uint64_t pc)
{
    return ruby_iseq_has(iseq, pc)
               ? ruby_line_at(iseq->lines, (smaller(pc, iseq->code.end - 8) - iseq->code.start) / 8)
               : 0;
}

struct iseq_history ruby_iseq_history(const struct ruby *ruby, const struct iseq *iseq)
{
    const struct ruby_layout *layout = ruby->layout;
    struct target *target = ruby->target;
    return (struct iseq_history){
        .calls = target_u64(target, iseq->body + layout->body_entry + 8),
        .has_entry = target_u64(target, iseq->body + layout->body_entry) != 0,
        .is_known_to_jit =
            target_u64(target, iseq->body + layout->body_yjit_data) ||
            (layout->body_zjit_data && target_u64(target, iseq->body + layout->body_zjit_data)),
    };
}

#include "builtins.h"

#include "agent/adapters/common/prefix.h"
#include "agent/probe/kit/patterns.h"
#include "values.h"

struct pair {
    const char *key, *name;
};

static const struct pair operators[] = {
    {"opt_plus", "+"},    {"opt_minus", "-"},         {"opt_mult", "*"},
    {"opt_div", "/"},     {"opt_mod", "%"},           {"opt_eq", "=="},
    {"opt_neq", "!="},    {"opt_ltlt", "<<"},         {"opt_aref", "[]"},
    {"opt_aset", "[]="},  {"opt_length", "length"},   {"opt_size", "size"},
    {"opt_succ", "succ"}, {"opt_regexpmatch2", "=~"},
};

/* The helpers of a class begin with these. */
static const struct pair classes[] = {
    {"rb_str_", "String"},  {"rb_yarv_str_", "String"}, {"str_", "String"},
    {"rb_ary_", "Array"},   {"rb_yarv_ary_", "Array"},  {"rb_hash_", "Hash"},
    {"rb_big_", "Integer"}, {"rb_int_", "Integer"},     {"rb_fix_", "Integer"},
    {"rb_float_", "Float"}, {"rb_flo_", "Float"},       {"rb_reg_", "Regexp"},
};

bool ruby_is_dispatch(const char *symbol)
{
    static const char *const starts[] = {"vm_",      "rb_vm_",  "rb_call",     "rb_funcall",
                                         "rb_yield", "invoke_", "opt_equality"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (starts_with(symbol, starts[i]))
            return true;
    }
    return strstr(symbol, "call_cfunc") != NULL;
}

static bool is_call(struct instruction instruction)
{
    return name_fits("send|opt_send_without_block", instruction.opcode);
}

/* The cache of a constant has a list of the ids in its path, which begins with an empty one for
 * "::". */
static const char *constant_name(const struct ruby *ruby, uint64_t cache)
{
    enum { CACHE_PATH = 0x08, MOST_PARTS = 8 };
    const char *path = NULL;
    uint64_t ids = target_u64(ruby->target, cache + CACHE_PATH), id;
    for (uint64_t i = 0; i < MOST_PARTS && (id = target_u64(ruby->target, ids + 8 * i)); i++) {
        const char *part = ruby_id_name(ruby, id);
        path = path && part ? store_format(ruby->store, "%s::%s", path, part) : part;
    }
    return path;
}

/* The description of a simple call is packed into one odd word. */
const char *ruby_operand_name(const struct ruby *ruby, struct instruction instruction)
{
    enum { PACKED_NAME_SHIFT = 32, CALL_NAME = 0x10 };
    uint64_t operand = target_u64(ruby->target, instruction.address + 8);
    if (name_fits("[gs]etinstancevariable|getconstant", instruction.opcode))
        return ruby_id_name(ruby, operand);
    if (name_fits("opt_getconstant_path", instruction.opcode))
        return constant_name(ruby, operand);
    if (!is_call(instruction))
        return NULL;
    uint64_t call = target_u64(ruby->target, operand);
    return ruby_id_name(ruby, call % 2 ? call >> PACKED_NAME_SHIFT
                                       : target_u64(ruby->target, call + CALL_NAME));
}

struct call_site ruby_call_site(const struct ruby *ruby, struct instruction instruction)
{
    enum { DATA_CACHE = 0x08, CACHE_CLASS = 0x08, CACHE_METHOD = 0x10 };
    if (!is_call(instruction))
        return (struct call_site){0};
    struct target *target = ruby->target;
    uint64_t cache = target_u64(target, target_u64(target, instruction.address + 8) + DATA_CACHE);
    uint64_t method = target_u64(target, cache + CACHE_METHOD);
    return ruby_type_of(ruby, method) == TYPE_METHOD
               ? (struct call_site){target_u64(target, cache + CACHE_CLASS), method}
               : (struct call_site){0};
}

/* A helper without a name may serve any class, and so may all that it calls. */
static const char *class_of_helper(const struct native_stack *native)
{
    size_t i = native->count;
    while (i > 0 && native->calls[i - 1].symbol && ruby_is_dispatch(native->calls[i - 1].symbol))
        i--;
    for (const struct pair *each = classes; i > 0 && each < classes + COUNT_OF(classes); each++) {
        if (starts_with(native->calls[i - 1].symbol, each->key))
            return each->name;
    }
    return NULL;
}

const struct function *ruby_frameless_method(struct functions *functions,
                                             const struct interpreter *interpreter,
                                             const struct iseq *iseq, uint64_t pc,
                                             const struct native_stack *native)
{
    const struct ruby *ruby = functions->ruby;
    const char *class = class_of_helper(native);
    if (!class)
        return NULL;
    struct instruction instruction = ruby_instruction_at(interpreter, ruby, iseq->code, pc);
    for (size_t i = 0; instruction.opcode && i < COUNT_OF(operators); i++) {
        if (strcmp(instruction.opcode, operators[i].key) == 0)
            return ruby_builtin(ruby, store_format(ruby->store, "%s#%s", class, operators[i].name));
    }
    /* A JIT has code of its own for some methods. The cache may be of another class than the code.
     */
    uint64_t method = ruby_call_site(ruby, instruction).method;
    const struct function *function =
        ruby_is_c_method(ruby, method) ? ruby_c_method(functions, method) : NULL;
    return function && starts_with(function->name, class) && function->name[strlen(class)] == '#'
               ? function
               : NULL;
}

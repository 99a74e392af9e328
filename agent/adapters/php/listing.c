#include "agent/adapters/php/listing.h"

#include "agent/adapters/php/php.h"
#include "agent/adapters/php/x86_64.h"

enum { MOST_FUNCTIONS = 32 };

/* The functions whose bytecode has been listed. */
struct listed {
    const struct php_function *functions[MOST_FUNCTIONS];
    size_t count;
};

static void list_bytecode(const struct php *php, const struct php_function *function,
                          struct listed *listed, struct listing *listing)
{
    for (size_t i = 0; i < listed->count; i++)
        if (listed->functions[i] == function || i + 1 == MOST_FUNCTIONS)
            return;
    listed->functions[listed->count++] = function;
    for (uint64_t at = function->instructions.start; at < function->instructions.end;
         at += sizeof(struct instruction)) {
        struct instruction instruction = php_instruction_at(&php->layout, at);
        if (!listing_add_bytecode(listing, function->function, instruction_index(function, at),
                                  instruction.line,
                                  php_layout_opcode_name(&php->layout, instruction.opcode)))
            return;
    }
}

/* A trace runs through calls, so code may be of another function than the one that it is listed
 * under. */
static void list_position(const struct php *php, const struct code *code,
                          const struct php_function *function, const struct listed *listed,
                          struct listing *listing, uint64_t address)
{
    uint64_t instruction = code_instruction(&php->codes, code, address, function);
    struct stack_frame frames[] = {
        {.function = function->function,
         .line = instruction ? php_instruction_at(&php->layout, instruction).line : 0},
        {.function = listed->functions[0]->function}};
    listing_add_position(listing, address, frames, function == listed->functions[0] ? 1 : 2,
                         instruction ? instruction_index(function, instruction) : NO_BYTECODE);
}

static void list_mark(const struct php *php, const struct code *code, const struct mark *mark,
                      struct listed *listed, struct listing *listing)
{
    const struct php_function *function = function_around(&php->functions, mark->instruction);
    if (!function)
        return;
    struct instruction instruction = php_instruction_at(&php->layout, mark->instruction);
    int32_t index = instruction_index(function, mark->instruction);
    list_bytecode(php, function, listed, listing);
    list_position(php, code, function, listed, listing, mark->address);
    if (mark->call.start)
        list_position(php, code, function, listed, listing,
                      mark->exit ? mark->call.start : mark->call.end);
    if (mark->end)
        list_position(php, code, function, listed, listing, mark->end);
    if (mark->exit)
        listing_add_exit(listing, (struct listed_exit){.address = mark->address,
                                                       .opcode = php_layout_opcode_name(
                                                           &php->layout, instruction.opcode),
                                                       .function = function->function,
                                                       .bytecode = index,
                                                       .line = instruction.line});
}

bool php_list_code(void *state, const struct stack *stack, struct listing *listing)
{
    struct php *php = state;
    const struct php_function *function = php->innermost.compiled;
    const struct code *code = php_code_at(&php->codes, stack->code_address, function);
    struct listed listed = {0};
    if (!code)
        return false;
    listing_name(listing, function->function, stack_place(stack)->tier,
                 php_name_code(php, code->span.start));
    listing_add_code(listing, code->span, NULL);
    list_bytecode(php, function, &listed, listing);
    for (size_t i = 0; i < code->mark_count; i++)
        list_mark(php, code, &code->marks[i], &listed, listing);
    return true;
}

const char *php_name_code(void *state, uint64_t address)
{
    const struct php *php = state;
    struct store *store = target_store(php->layout.target);
    const struct trace *trace = php_jit_trace_at(&php->jit, address);
    uint32_t exit;
    if (trace)
        return store_format(store, "trace %u", trace->id);
    return span_has(php->jit.buffer, address) && read_exit_stub(php->layout.target, address, &exit)
               ? store_format(store, "exit %u", exit)
               : NULL;
}

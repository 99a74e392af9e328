#include "listing.h"

#include <stdio.h>
#include <stdlib.h>

#include "frames/passage.h"
#include "objects/bytecode.h"
#include "tables/tables.h"

enum { MOST_FUNCTIONS = 32, MOST_EXITS = 512 };

struct lister {
    struct luajit *vm;
    uint64_t global;
    const struct trace *trace;
    struct listing *listing;
    const struct lua_function *functions[MOST_FUNCTIONS];
    size_t function_count;
};

/* ---- Source and bytecode -------------------------------------------------------------------- */

static bool is_identifier(const char *text)
{
    return *text &&
           !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789")];
}

/* The names in code without a file are a part of its text, which is not shared. */
static void list_bytecode(struct lister *self, const struct lua_function *function)
{
    const struct functions *functions = &self->vm->functions;
    for (size_t i = 0; i < self->function_count; i++)
        if (self->functions[i] == function)
            return;
    if (self->function_count == MOST_FUNCTIONS)
        return;
    self->functions[self->function_count++] = function;
    for (unsigned i = 0; i < smaller(function->prototype.bytecode_count, UINT16_MAX); i++) {
        char operation[INSTRUCTION_TEXT_SIZE], key[48], text[sizeof operation + sizeof key + 4];
        instruction bytecode =
            luajit_original_at(&self->vm->states, self->global, address_in(function, i));
        luajit_spell_instruction(self->vm->states.layout.first_header, bytecode, i, operation);
        bool has_key = function->has_file &&
                       luajit_key_in(functions, function, bytecode, key, sizeof key) &&
                       is_identifier(key);
        snprintf(text, sizeof text, "%s%s%s", operation, has_key ? "  ; " : "", has_key ? key : "");
        if (!listing_add_bytecode(self->listing, function->function, (int32_t)i,
                                  luajit_line_in(functions, function, i), text))
            return;
    }
}

static struct passage passage_at(const struct lister *self, uint64_t address)
{
    return luajit_passage_at(&(struct traced){self->vm, self->global, self->trace, UINT64_MAX},
                             address);
}

/* Machine code is listed under the first instruction of its passage. */
static void list_position(struct lister *self, uint64_t address)
{
    enum { DEEPEST = 32 };
    struct passage passage = passage_at(self, address);
    struct checkpoint checkpoint = passage.at;
    checkpoint.site = passage.first ? passage.first : checkpoint.site;
    struct stack_frame frames[DEEPEST];
    struct cursor at = {.vm = self->vm, .time = UINT64_MAX};
    size_t count = 0;
    luajit_enter_trace(&at, self->trace, checkpoint, PAGE);
    for (int i = 0; i < DEEPEST && checkpoint.site && luajit_describe_frame(&at, &frames[count]);
         i++) {
        count += frames[count].function != NULL;
        if (at.site)
            list_bytecode(self, at.site->in);
        if (!luajit_step_out(&at))
            break;
    }
    listing_add_position(self->listing, address, frames, count,
                         checkpoint.site ? (int32_t)checkpoint.site->index : NO_BYTECODE);
}

/* A stretch has at most two passages. */
static void list_stretch(struct lister *self, unsigned stretch)
{
    const struct trace *trace = self->trace;
    const struct functions *functions = &self->vm->functions;
    uint64_t start = trace->machine_code +
                     luajit_checkpoint(functions, trace, stretch, UINT64_MAX).snapshot.code_offset,
             end =
                 trace->machine_code +
                 luajit_checkpoint(functions, trace, stretch + 1, UINT64_MAX).snapshot.code_offset;
    if (start >= end)
        return;
    unsigned first = passage_at(self, start).at.number;
    list_position(self, start);
    if (passage_at(self, end - 1).at.number == first)
        return;
    uint64_t low = start, high = end - 1;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (passage_at(self, middle).at.number == first)
            low = middle;
        else
            high = middle;
    }
    list_position(self, high);
}

/* ---- Exits ---------------------------------------------------------------------------------- */

static uint64_t stub_of(const struct compiler *compiler, unsigned exit)
{
    uint64_t group = compiler->exit_stubs[exit / STUBS_IN_GROUP];
    return group ? group + exit % STUBS_IN_GROUP * STUB_BYTES : 0;
}

/* The guards of an exit jump to its stub, or straight to its side trace once it has one. */
static bool leads_out(const struct lister *self, const struct compiler *compiler,
                      struct checkpoint exit, uint64_t target)
{
    const struct states *states = &self->vm->states;
    struct trace side;
    unsigned number;
    if (exit.snapshot.taken != EXIT_IS_DONE || trace_has(self->trace, target))
        return target == stub_of(compiler, exit.number);
    return luajit_trace_around(states, self->global, target, &side) &&
           side.machine_code == target && side.root &&
           luajit_parent_of(states, &side, &number) == self->trace->number && number == exit.number;
}

/* Gives an address within the first jump that takes an exit, or 0. */
static uint64_t jump_to(const struct lister *self, const struct compiler *compiler,
                        const uint8_t *code, struct checkpoint exit)
{
    enum { MOST_TRIES = 64 };
    const struct trace *trace = self->trace;
    unsigned tries = 0;
    for (size_t at = larger(exit.snapshot.code_offset, 1);
         at + 1 + sizeof(int32_t) <= trace->bytes && tries < MOST_TRIES; at++) {
        int32_t distance;
        memcpy(&distance, code + at + 1, sizeof distance);
        bool is_branch = code[at - 1] == BRANCH_PREFIX && (code[at] & 0xf0) == BRANCH_CODES;
        if (!is_branch && code[at] != JUMP_CODE)
            continue;
        if (luajit_stretch_at(&self->vm->states, trace, trace->machine_code + at) > exit.number)
            break;
        tries++;
        if (leads_out(self, compiler, exit,
                      trace->machine_code + at + 1 + sizeof distance + (uint64_t)distance))
            return trace->machine_code + at;
    }
    return 0;
}

static void list_exits(struct lister *self)
{
    const struct trace *trace = self->trace;
    const struct states *states = &self->vm->states;
    struct compiler compiler;
    uint8_t *code = xcalloc(trace->bytes + 1, 1);
    target_read(states->target, trace->machine_code, code, trace->bytes);
    luajit_read_compiler(states, self->global, &compiler);
    for (unsigned i = 0; i < smaller(trace->snapshot_count, MOST_EXITS); i++) {
        struct checkpoint exit = luajit_checkpoint(&self->vm->functions, trace, i, UINT64_MAX);
        uint64_t address = exit.site ? jump_to(self, &compiler, code, exit) : 0;
        if (!address)
            continue;
        list_bytecode(self, exit.site->in);
        listing_add_exit(
            self->listing,
            (struct listed_exit){.address = address,
                                 .opcode = luajit_opcode_at(states, self->global, exit.site),
                                 .reason = FAILED_GUARD,
                                 .function = exit.site->in->function,
                                 .bytecode = (int32_t)exit.site->index,
                                 .line = exit.site->line,
                                 .count = luajit_times_taken(&compiler, &exit.snapshot),
                                 .has_count = true});
    }
    free(code);
}

bool luajit_list_trace(struct luajit *vm, const struct activity *activity, struct listing *listing)
{
    const struct trace *trace = &activity->trace;
    struct lister lister = {vm, activity->global, trace, listing, .function_count = 0};
    const struct site *start =
        activity->is_in_trace ? luajit_site_at(&vm->functions, trace->start, UINT64_MAX) : NULL;
    struct trace present;
    if (!start || !luajit_trace_numbered(&vm->states, activity->global, trace->number, &present) ||
        present.machine_code != trace->machine_code || present.snapshots != trace->snapshots ||
        trace->bytes > UINT16_MAX || trace->loop_offset > trace->bytes)
        return false;
    char version[sizeof "trace 65535"];
    snprintf(version, sizeof version, "trace %u", trace->number);
    listing_name(listing, start->in->function, luajit_trace_kinds[luajit_kind_of(trace)], version);
    uint64_t end = trace->machine_code + trace->bytes,
             loop = trace->loop_offset ? trace->machine_code + trace->loop_offset : end;
    listing_add_code(listing, (struct span){trace->machine_code, loop},
                     loop < end ? "first turn" : NULL);
    if (loop < end)
        listing_add_code(listing, (struct span){loop, end}, "loop");
    list_bytecode(&lister, start->in);
    for (unsigned i = 0; i < smaller(trace->snapshot_count, MOST_EXITS); i++)
        list_stretch(&lister, i);
    list_exits(&lister);
    return true;
}

const char *luajit_name_code(struct luajit *vm, uint64_t global, uint64_t address)
{
    struct store *store = target_store(vm->states.target);
    const struct helper *helper = luajit_helper_at(&vm->helpers, address);
    struct compiler compiler;
    struct trace trace;
    if (helper)
        return helper->symbol;
    if (span_has(vm->interpreter.span, address))
        return "interpreter";
    if (!luajit_read_compiler(&vm->states, global, &compiler))
        return NULL;
    for (unsigned i = 0; i < MOST_EXITS; i++)
        if (stub_of(&compiler, i) == address)
            return store_format(store, "exit %u", i);
    return luajit_trace_around(&vm->states, global, address, &trace)
               ? store_format(store, "trace %u", trace.number)
               : NULL;
}

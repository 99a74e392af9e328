/* A toy bytecode VM that shows what to tell jittop, and where.
 *
 * Its "JIT" copies a hot function, once for each type of argument, and specialises the copy's
 * arithmetic to the types that it last saw. When a guard fails, the call finishes in the generic
 * code; a version that fails too often is thrown away, and a collector frees it later. On x86-64 a
 * version also has a little machine code, which adds and multiplies.
 *
 *     toyvm [ROUNDS]      without ROUNDS it runs until it is interrupted
 */
#include <jittop.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum opcode { PUSH, LOAD, STORE, SCALE, ADD, MUL, LESS, JUMP, JUMP_UNLESS, CALL, RETURN, OPCODES };
enum type { ANY, INTEGER, REAL, TYPES };
enum { HOT_CALLS = 20, EXITS_TOLERATED = 2000, LONGEST_CODE = 24 };

static const char *const opcode_names[OPCODES] = {"PUSH",        "LOAD", "STORE", "SCALE",
                                                  "ADD",         "MUL",  "LESS",  "JUMP",
                                                  "JUMP_UNLESS", "CALL", "RETURN"};
static const char *const type_names[TYPES] = {"any", "integer", "real"};

struct value {
    enum type type;
    double number;
};

struct instruction {
    enum opcode opcode;
    int operand;
    enum type type;  /* in generic code the last one seen; in a version the one it is sure of */
    uint64_t *exits; /* looked up at the first exit */
};

typedef double routine(double left, double right);

struct version {
    char *machine_code; /* or NULL */
    struct version *next_dead;
    size_t size;
    int exits;
    struct instruction code[];
};

struct function {
    const char *name;
    size_t length;
    struct instruction code[LONGEST_CODE];
    struct version *versions[TYPES]; /* by the type of the argument */
    bool was_compiled[TYPES];
    int warmth;
    uint64_t *calls;
};

struct vm {
    struct function functions[2];
    struct value scale; /* the one global variable */
    struct version *dead;

    /* Statistics as any VM keeps them. jittop reads them where they are. */
    uint64_t executions[OPCODES];
    struct {
        uint64_t calls, compiled_calls, compilations, invalidations, collections;
    } counts;

    uint64_t *type_tests[TYPES], *execute_time, *compile_time, *collect_time;
};

#define DO(what, with)                                                                             \
    {                                                                                              \
        .opcode = (what), .operand = (with)                                                        \
    }

/* weigh(x) = x * x * scale;  sum(n) = weigh(0) + ... + weigh(n - 1) */
static const struct function program[] = {
    {.name = "weigh",
     .length = 6,
     .code = {DO(LOAD, 0), DO(LOAD, 0), DO(MUL, 0), DO(SCALE, 0), DO(MUL, 0), DO(RETURN, 0)}},
    {.name = "sum",
     .length = 16,
     .code = {DO(LOAD, 1), DO(LOAD, 0), DO(LESS, 0), DO(JUMP_UNLESS, 14), DO(LOAD, 2), DO(LOAD, 1),
              DO(CALL, 0), DO(ADD, 0), DO(STORE, 2), DO(LOAD, 1), DO(PUSH, 1), DO(ADD, 0),
              DO(STORE, 1), DO(JUMP, 0), DO(LOAD, 2), DO(RETURN, 0)}},
};

/* The instructions addsd and mulsd, each followed by ret. */
static const char routines[][5] = {"\xf2\x0f\x58\xc1\xc3", "\xf2\x0f\x59\xc1\xc3"};

/* The linker gives the bounds of the section that holds the interpreter. */
#define INTERPRETER __attribute__((section("interpreter"), noinline))
extern const char interpreter_start[] __asm__("__start_interpreter");
extern const char interpreter_end[] __asm__("__stop_interpreter");

static int version_count(const struct function *function)
{
    return (function->versions[INTEGER] != NULL) + (function->versions[REAL] != NULL);
}

static void set_version(struct function *function, enum type argument, struct version *version)
{
    jittop_subtract(jittop_bucket("functions by versions", version_count(function)), 1);
    function->versions[argument] = version;
    jittop_add(jittop_bucket("functions by versions", version_count(function)), 1);
    jittop_raise(jittop_peak("most versions of a function"), version_count(function));
    function->warmth = 0;
}

static char *generate_code(const struct function *function)
{
    char *code = MAP_FAILED;
#ifdef __x86_64__
    code = mmap(NULL, sizeof routines, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#endif
    if (code == MAP_FAILED)
        return NULL;
    memcpy(code, routines, sizeof routines);
    jittop_name_code(&(jittop_code_range){.start = code,
                                          .size = sizeof routines,
                                          .state = JITTOP_COMPILED,
                                          .tier = "specialised",
                                          .function = function->name});
    return code;
}

static void free_code(char *code)
{
    jittop_name_code(&(jittop_code_range){.start = code, .size = sizeof routines});
    munmap(code, sizeof routines);
}

static void compile(struct vm *vm, struct function *function, enum type argument)
{
    jittop_timer_start(vm->compile_time);
    size_t size = function->length * sizeof *function->code;
    struct version *version = calloc(1, sizeof *version + size);
    if (version) {
        memcpy(version->code, function->code, version->size = size);
        version->machine_code = generate_code(function);
        set_version(function, argument, version);
        vm->counts.compilations++;
        jittop_code_add("specialised", size);
        jittop_add(jittop_recompilations(function->name), function->was_compiled[argument]);
        function->was_compiled[argument] = true;
    }
    jittop_timer_stop(vm->compile_time);
}

static void collect(struct vm *vm)
{
    jittop_timer_start(vm->collect_time);
    for (struct version *version; (version = vm->dead); free(version)) {
        vm->dead = version->next_dead;
        jittop_code_free("specialised", version->size);
        if (version->machine_code)
            free_code(version->machine_code);
    }
    vm->counts.collections++;
    jittop_timer_stop(vm->collect_time);
}

static void take_exit(struct vm *vm, struct function *function, enum type argument, size_t at)
{
    struct version *version = function->versions[argument];
    struct instruction *guard = &version->code[at];
    if (!guard->exits) {
        char origin[64];
        snprintf(origin, sizeof origin, "%s+%zu", function->name, at);
        guard->exits = jittop_exit_counter(&(jittop_exit_site){
            .opcode = opcode_names[guard->opcode],
            .reason = guard->type == INTEGER ? "not an integer" : "not a real",
            .origin = origin,
            .function = function->name,
            .bytecode = at,
            .flags = JITTOP_HAS_BYTECODE,
        });
    }
    jittop_add(guard->exits, 1);
    if (++version->exits == EXITS_TOLERATED) {
        set_version(function, argument, NULL);
        version->next_dead = vm->dead;
        vm->dead = version;
        vm->counts.invalidations++;
    }
}

/* Gives the version to run, or NULL for the generic code. */
static const struct version *enter(struct vm *vm, struct function *function, enum type argument)
{
    vm->counts.calls++;
    jittop_add(function->calls, 1);
    if (!function->versions[argument] && ++function->warmth > HOT_CALLS)
        compile(vm, function, argument);
    vm->counts.compiled_calls += function->versions[argument] != NULL;
    return function->versions[argument];
}

static double calculate(const struct version *version, enum opcode opcode, double left,
                        double right)
{
    if (version && version->machine_code && opcode != LESS)
        return ((routine *)(version->machine_code + (opcode - ADD) * sizeof *routines))(left,
                                                                                        right);
    return opcode == ADD ? left + right : opcode == MUL ? left * right : left < right;
}

INTERPRETER static struct value call(struct vm *vm, struct function *function,
                                     struct value argument)
{
    struct value locals[3] = {argument, {INTEGER, 0}, {INTEGER, 0}}, stack[4] = {0}, *top = stack;
    const struct version *version = enter(vm, function, argument.type);
    for (size_t at = 0, next = 1;; at = next++) {
        struct instruction now = version ? version->code[at] : function->code[at];
        jittop_add(&vm->executions[now.opcode], 1);
        switch (now.opcode) {
        case PUSH:
            *++top = (struct value){INTEGER, now.operand};
            break;
        case LOAD:
        case SCALE:
            *++top = now.opcode == LOAD ? locals[now.operand] : vm->scale;
            break;
        case STORE:
            locals[now.operand] = *top--;
            break;
        case JUMP:
        case JUMP_UNLESS:
            next = now.opcode == JUMP || (top--)->number == 0 ? (size_t)now.operand : next;
            break;
        case CALL:
            *top = call(vm, &vm->functions[now.operand], *top);
            break;
        case RETURN:
            return *top;
        default: {
            struct value right = *top--;
            enum type type = top->type == INTEGER ? right.type : REAL;
            if (version && type != now.type) {
                take_exit(vm, function, argument.type, at);
                version = NULL;
            }
            if (!version) {
                jittop_add(vm->type_tests[type], 1);
                function->code[at].type = type;
            }
            *top = (struct value){type, calculate(version, now.opcode, top->number, right.number)};
        }
        }
    }
}

static void tell_jittop(struct vm *vm)
{
    static const char *const names[] = {"calls", "compiled calls", "compilations", "invalidations",
                                        "collections"};
    jittop_bind(&(jittop_binding){
        .base = &vm->counts, .names = names, .count = sizeof names / sizeof *names});
    jittop_bind_opcodes(vm->executions, opcode_names, OPCODES);
    vm->execute_time = jittop_timer("execute", NULL);
    vm->compile_time = jittop_timer("compile", "execute");
    vm->collect_time = jittop_timer("collect", NULL);
    for (enum type type = INTEGER; type < TYPES; type++)
        vm->type_tests[type] = jittop_tally("type tests", type_names[type]);
    for (size_t i = 0; i < sizeof program / sizeof *program; i++) {
        vm->functions[i].calls = jittop_tally("calls", vm->functions[i].name);
        jittop_add(jittop_bucket("functions by versions", 0), 1);
    }

    jittop_name_code(
        &(jittop_code_range){.start = interpreter_start,
                             .size = (uintptr_t)interpreter_end - (uintptr_t)interpreter_start,
                             .state = JITTOP_INTERPRETED});
    jittop_ratio("compiled share", "compiled calls", "calls");
    jittop_describe("counters", "compiled share", JITTOP_PERCENT,
                    "Calls that began in specialised code.");
    jittop_describe("code", "specialised", JITTOP_BYTES,
                    "Copies of functions with guarded arithmetic.");
    jittop_add_rule(&(jittop_rule){
        .id = "invalidations",
        .table = "counters",
        .row = "invalidations",
        .limit = 10,
        .message = "Specialised code was thrown away {value} times in {window}",
        .advice = "Keep the variable scale to one type.",
    });
    jittop_start("toyvm 1.0");
}

int main(int count, char **arguments)
{
    static struct vm vm; /* bound memory is read through exit, so it must not be on the stack */
    long rounds = count > 1 ? strtol(arguments[1], NULL, 10) : -1;
    double total = 0;
    memcpy(vm.functions, program, sizeof program);
    tell_jittop(&vm);
    for (long round = 0; round != rounds; round++) {
        /* Now and then the global changes its type, which is what upsets a JIT. */
        vm.scale = round / 100 % 4 == 3 ? (struct value){REAL, 0.5} : (struct value){INTEGER, 2};
        jittop_timer_start(vm.execute_time);
        total +=
            call(&vm, &vm.functions[1], (struct value){round % 2 ? REAL : INTEGER, 100}).number;
        jittop_timer_stop(vm.execute_time);
        if (vm.dead)
            collect(&vm);
        if (rounds < 0)
            usleep(5000);
    }
    printf("%.1f\n", total);
}

/* A JIT whose use of the CPU a test decides, and which times its own phases.
 *
 * Each argument, and then each line of input, is a command of the table at the end. It answers
 * with a line of JSON: the CPU time of each phase so far. It ends when its input does. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <jittop.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

typedef void routine(uint64_t turns);
typedef void caller(uint64_t turns, routine *callee);

enum { TURNS = 1000000, CODE_SIZE = 4096, CALLER_AT = 64, ROUTINE_SIZE = 16, PHASES = 4 };

/* The loop counts RDI down. The caller calls RSI, and like most JIT code has no unwind data. */
static const char loop_code[] = "\x48\xff\xcf\x75\xfb\xc3";
static const char caller_code[] = "\x48\x83\xec\x08\xff\xd6\x48\x83\xc4\x08\xc3";

struct jit {
    char *code;
    void (*work)(struct jit *jit); /* what it does between commands, or NULL */
    uint64_t clocks[PHASES], last_clock;
    void *plugin;
    routine *const *plugin_routines;
    unsigned long names;
    uint64_t worker_turns;
};

#define IN_SECTION(name) __attribute__((section(name), noinline))
extern const char interpreter_start[] __asm__("__start_interpreter");
extern const char interpreter_end[] __asm__("__stop_interpreter");
extern const char collector_start[] __asm__("__start_collector");
extern const char collector_end[] __asm__("__stop_collector");

static __attribute__((noinline)) void count_down(uint64_t turns)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
}

IN_SECTION("interpreter") static void interpret(uint64_t turns)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
}

/* The empty statements keep these two on the stack while their callee runs. */
IN_SECTION("collector") static void collect(uint64_t turns)
{
    count_down(turns);
    __asm__ volatile("");
}

static void helper(uint64_t turns)
{
    count_down(turns);
    __asm__ volatile("");
}

static void end_phase(struct jit *jit, size_t phase)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    uint64_t now = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    jit->clocks[phase] += jit->last_clock ? now - jit->last_clock : 0;
    jit->last_clock = now;
}

static void name(const void *start, size_t size, jittop_state state, const char *function)
{
    if (jittop_name_code(&(jittop_code_range){
            .start = start, .size = size, .state = state, .function = function}) != 0)
        errx(1, "cannot name code");
}

/* ---- Kinds of work ------------------------------------------------------------------------ */

static void run_loop(struct jit *jit)
{
    ((routine *)jit->code)(TURNS);
}

static void run_phases(struct jit *jit)
{
    ((routine *)jit->code)(8 * TURNS);
    end_phase(jit, 0);
    interpret(6 * TURNS);
    end_phase(jit, 1);
    ((caller *)(jit->code + CALLER_AT))(4 * TURNS, helper);
    end_phase(jit, 2);
    collect(2 * TURNS);
    end_phase(jit, 3);
}

static void run_under_two_names(struct jit *jit)
{
    for (size_t phase = 0; phase < 2; phase++) {
        name(jit->code, ROUTINE_SIZE, JITTOP_COMPILED, phase ? "short" : "long");
        ((routine *)jit->code)(phase ? 2 * TURNS : 6 * TURNS);
        end_phase(jit, phase);
    }
}

static void run_under_endless_names(struct jit *jit)
{
    char function[1000];
    snprintf(function, sizeof function, "%0900lu", jit->names++);
    name(jit->code, ROUTINE_SIZE, JITTOP_COMPILED, function);
    ((routine *)jit->code)(TURNS / 4);
}

static void run_system_calls(struct jit *jit)
{
    static char zeroes[1 << 20];
    int file = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 16 && read(file, zeroes, sizeof zeroes) > 0;)
        i++;
    close(file);
    run_loop(jit);
}

static void run_vdso(struct jit *jit)
{
    for (int i = 0; i < 10000; i++)
        jit->names += (unsigned long)time(NULL);
}

static void run_plugin(struct jit *jit)
{
    for (size_t phase = 0; phase < 2; phase++) {
        ((caller *)(jit->code + CALLER_AT))(TURNS, jit->plugin_routines[phase]);
        end_phase(jit, phase);
    }
}

static void *worker(void *data)
{
    const struct jit *jit = data;
    pthread_setname_np(pthread_self(), "worker");
    ((routine *)jit->code)(jit->worker_turns);
    return NULL;
}

static void run_workers(struct jit *jit)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, worker, jit) == 0)
        pthread_join(thread, NULL);
}

/* ---- Commands that do something once -------------------------------------------------------- */

static void name_everything(struct jit *jit, const char *argument)
{
    jittop_name_code(&(jittop_code_range){.start = jit->code,
                                          .size = ROUTINE_SIZE,
                                          .tier = "fast",
                                          .function = "loop",
                                          .file = argument,
                                          .line = 7});
    name(jit->code + CALLER_AT, ROUTINE_SIZE, JITTOP_COMPILED, "caller");
    jittop_name_code(
        &(jittop_code_range){.start = interpreter_start,
                             .size = (uintptr_t)interpreter_end - (uintptr_t)interpreter_start,
                             .state = JITTOP_INTERPRETED,
                             .opcode = "LOOP"});
    name(collector_start, (uintptr_t)collector_end - (uintptr_t)collector_start, JITTOP_GC, NULL);
}

/* It covers only one byte of the loop, which must do to forget all of it. */
static void forget_loop(struct jit *jit, const char *argument)
{
    (void)argument;
    name(jit->code + ROUTINE_SIZE - 1, 1, JITTOP_COMPILED, NULL);
}

static void write_perf_map(struct jit *jit, const char *function)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "a");
    if (!map)
        err(1, "cannot open %s", path);
    fprintf(map, "%lx %x %s\n", (unsigned long)jit->code, ROUTINE_SIZE, function);
    fclose(map);
}

static void set_worker_turns(struct jit *jit, const char *thousands)
{
    jit->worker_turns = 1000 * strtoul(thousands, NULL, 10);
}

static void *sleeper(void *data)
{
    pause();
    return data;
}

static void start_sleepers(struct jit *jit, const char *count)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 17);
    for (long left = strtol(count, NULL, 10); left > 0; left--)
        if (pthread_create(&thread, &attributes, sleeper, jit) != 0)
            errx(1, "cannot start a thread");
}

static void load_plugin(struct jit *jit, const char *path)
{
    if (jit->plugin)
        dlclose(jit->plugin);
    if (!(jit->plugin = dlopen(path, RTLD_NOW)))
        errx(1, "%s", dlerror());
    jit->plugin_routines = dlsym(jit->plugin, "routines");
}

static void replace_program(struct jit *jit, const char *program)
{
    (void)jit;
    execlp(program, program, NULL);
    err(1, "cannot run %s", program);
}

static const struct command {
    const char *name;
    void (*once)(struct jit *jit, const char *argument);
    void (*work)(struct jit *jit);
} commands[] = {
    {"idle", NULL, NULL},
    {"loop", NULL, run_loop},
    {"phases", NULL, run_phases},
    {"two-names", NULL, run_under_two_names},
    {"endless-names", NULL, run_under_endless_names},
    {"system-calls", NULL, run_system_calls},
    {"vdso", NULL, run_vdso},
    {"workers", set_worker_turns, run_workers},
    {"name", name_everything, NULL},
    {"forget", forget_loop, run_loop},
    {"map", write_perf_map, run_loop},
    {"sleepers", start_sleepers, NULL},
    {"plugin", load_plugin, run_plugin},
    {"exec", replace_program, NULL},
};

static void obey(struct jit *jit, char *argument)
{
    const char *word = strsep(&argument, " ");
    const struct command *command = commands;
    while (strcmp(command->name, word) != 0)
        if (++command == commands + sizeof commands / sizeof *commands)
            errx(2, "there is no command %s", word);
    if (command->once)
        command->once(jit, argument);
    jit->work = command->work;
    jit->last_clock = 0;
    dprintf(STDOUT_FILENO, "[%lu, %lu, %lu, %lu]\n", jit->clocks[0], jit->clocks[1], jit->clocks[2],
            jit->clocks[3]);
}

int main(int count, char **arguments)
{
    static struct jit jit;
    jit.code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (jit.code == MAP_FAILED)
        err(1, "cannot map code");
    memcpy(jit.code, loop_code, sizeof loop_code);
    memcpy(jit.code + CALLER_AT, caller_code, sizeof caller_code);
    for (int i = 1; i < count; i++)
        obey(&jit, arguments[i]);
    for (char line[4096];; obey(&jit, line)) {
        while (jit.work && poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0)
            jit.work(&jit);
        if (!fgets(line, sizeof line, stdin))
            return 0;
        line[strcspn(line, "\n")] = '\0';
    }
}

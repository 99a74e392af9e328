/* A host that calls the agent as it is told. Each line of input is a command and its arguments,
 * separated by tabs, with %XX for any byte and "%" alone for NULL. Each gets one number back. */
#include <dlfcn.h>
#include <errno.h>
#include <jittop.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORDS = 24, SLOTS = 4 };

static char *words[MOST_WORDS];
static atomic_bool is_starving;

#ifdef WRAPS_ALLOCATION
/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names. */
#define WRAP(name, failure, parameters, arguments)                                                 \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return is_starving ? (failure) : __real_##name arguments;                                  \
    }
WRAP(malloc, NULL, (size_t a), (a))
WRAP(calloc, NULL, (size_t a, size_t b), (a, b))
WRAP(realloc, NULL, (void *a, size_t b), (a, b))
WRAP(reallocarray, NULL, (void *a, size_t b, size_t c), (a, b, c))
WRAP(aligned_alloc, NULL, (size_t a, size_t b), (a, b))
WRAP(mmap, MAP_FAILED, (void *a, size_t b, int c, int d, int e, off_t f), (a, b, c, d, e, f))
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#endif

static uint64_t number(size_t index)
{
    return words[index] ? strtoull(words[index], NULL, 0) : 0;
}

static double real(size_t index)
{
    return words[index] ? strtod(words[index], NULL) : 0;
}

static bool is(size_t index, const char *word)
{
    return words[index] && strcmp(words[index], word) == 0;
}

/* "add N KIND ARGUMENTS...", and likewise the other operations on a cell. */
static uint64_t *cell(void)
{
    if (is(2, "exit"))
        return jittop_exit_counter(&(jittop_exit_site){
            words[3], words[4], words[5], words[6], words[7], number(8), number(9), number(10),
            number(11), words[12], number(13), words[14]});
    if (is(2, "cell"))
        return jittop_cell(words[3], words[4], (const char *const *)&words[5], JITTOP_MOST_COLUMNS);
    if (is(2, "tally") || is(2, "ranking"))
        return (is(2, "tally") ? jittop_tally : jittop_ranking)(words[3], words[4]);
    if (is(2, "bucket"))
        return jittop_bucket(words[3], (int64_t)number(4));
    if (is(2, "timer"))
        return jittop_timer(words[3], words[4]);
    if (is(2, "code") || is(2, "recompilations"))
        return (is(2, "code") ? jittop_code_gauge : jittop_recompilations)(words[3]);
    return (is(2, "gauge") ? jittop_gauge : is(2, "peak") ? jittop_peak : jittop_counter)(words[3]);
}

static void *count_in_thread(void *shared)
{
    uint64_t *own = jittop_thread_cell(shared), *atomic = jittop_counter("atomic");
    for (uint64_t i = number(1); i > 0; i--) {
        jittop_add(own, 1);
        jittop_add_atomic(atomic, 1);
        if (i % 100 == 0)
            jittop_code_add("threads", 8);
    }
    return NULL;
}

static void count_in_threads(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, count_in_thread, cell());
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

/* Memory such as a VM has: items 16 bytes apart, of which either width can be bound. */
static struct item {
    uint64_t wide;
    uint32_t narrow;
} * items;

static void *count_for_ever(void *shared)
{
    uint64_t *own = jittop_thread_cell(shared);
    for (;;) {
        jittop_add(own, 1);
        if (items)
            __atomic_fetch_add(&items->wide, 1, __ATOMIC_RELAXED);
    }
    return NULL;
}

static void count_in_machine_code(void)
{
    uint64_t *address = cell();
#ifdef __aarch64__ /* ldr x0, 24; ldr x1, [x0]; add x1, x1, 1; str x1, [x0]; ret */
    uint32_t code[8] = {0x580000c0, 0xf9400001, 0x91000421, 0xf9000001, 0xd65f03c0};
    memcpy(&code[6], &address, sizeof address);
#else /* mov rax, ADDRESS; inc qword [rax]; ret */
    unsigned char code[] = {0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0x48, 0xff, 0x00, 0xc3};
    memcpy(&code[2], &address, sizeof address);
#endif
    char *page =
        mmap(NULL, sizeof code, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    mprotect(page, sizeof code, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(page, page + sizeof code);
    void (*increment)(void) = (void (*)(void))page;
    for (uint64_t i = number(1); i > 0; i--)
        increment();
}

/* Adds AMOUNT to COUNT rows of a tally, or with no table to the first row of COUNT tables. */
static void add_many(void)
{
    char name[64];
    for (uint64_t i = 0; i < number(1); i++) {
        snprintf(name, sizeof name, "row %llu", (unsigned long long)i);
        jittop_add(words[3] ? jittop_tally(words[3], name) : jittop_tally(name, "key"), number(2));
    }
}

static int bind_items(void)
{
    items = items ? items : calloc(SLOTS, sizeof *items);
    const void *base = number(2) == 4 ? (void *)&items->narrow : &items->wide;
    return jittop_bind(&(jittop_binding){base, (const char *const *)&words[4], SLOTS, sizeof *items,
                                         number(2), words[3], number(1)});
}

static void free_items(void)
{
    jittop_unbind(&items->wide);
    jittop_unbind(&items->narrow);
    free(items);
    items = NULL;
}

static atomic_uint_fast64_t values_taken;
static atomic_bool callback_hangs;

static uint64_t on_sample(void *calls)
{
    while (callback_hangs)
        usleep(1000);
    jittop_add(calls, 1);
    return values_taken;
}

/* "table NAME FLAGS LABEL... NULL VALUE UNIT FLAGS ...". */
static int add_table(void)
{
    jittop_table table = {.name = words[1], .flags = number(2)};
    size_t at = 3;
    for (size_t i = 0; words[at]; at++)
        table.labels[i++] = words[at];
    for (size_t i = 0; at + 3 < MOST_WORDS && words[at + 1]; at += 3)
        table.values[i++] =
            (jittop_value){words[at + 1], (uint32_t)number(at + 2), (uint32_t)number(at + 3)};
    return jittop_add_table(&table);
}

static int start_second_copy(void)
{
    void *library = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
    return library ? ((int (*)(const char *))dlsym(library, "jittop_start"))("second") : 1;
}

/* The child takes over the input, and answers with its pid. The parent answers when it has ended.
 */
static long fork_and_wait(void)
{
    int status = 0;
    pid_t child = fork();
    if (child > 0)
        waitpid(child, &status, 0);
    return child ? status : getpid();
}

static bool obey_cell_command(void)
{
    if (is(0, "add"))
        jittop_add(cell(), number(1));
    else if (is(0, "set") || is(0, "raise"))
        (is(0, "set") ? jittop_set : jittop_raise)(cell(), (int64_t)number(1));
    else if (is(0, "run"))
        (number(1) ? jittop_timer_start : jittop_timer_stop)(cell());
    else if (is(0, "threads") || is(0, "machine"))
        (is(0, "threads") ? count_in_threads : count_in_machine_code)();
    else if (is(0, "spin"))
        pthread_create(&(pthread_t){0}, NULL, count_for_ever, cell());
    else if (is(0, "many"))
        add_many();
    else if (is(0, "code_add") || is(0, "code_free"))
        for (uint64_t i = words[3] ? number(3) : 1; i > 0; i--)
            (is(0, "code_add") ? jittop_code_add : jittop_code_free)(words[1], number(2));
    else if (is(0, "code_set"))
        jittop_code_set(words[1], number(2), number(3));
    else if (is(0, "bump") && items)
        items[number(1)] = (struct item){items[number(1)].wide + number(2),
                                         items[number(1)].narrow + (uint32_t)number(2)};
    else
        return false;
    return true;
}

static bool obey_silent_command(void)
{
    if (is(0, "stop") || is(0, "reset"))
        (is(0, "stop") ? jittop_stop : jittop_reset)();
    else if (is(0, "describe"))
        jittop_describe(words[1], words[2], (jittop_unit)number(3), words[4]);
    else if (is(0, "ratio"))
        jittop_ratio(words[1], words[2], words[3]);
    else if (is(0, "note"))
        jittop_note(words[1], words[2]);
    else if (is(0, "complete"))
        jittop_complete(words[1], number(2));
    else if (is(0, "distortion"))
        jittop_note_distortion(words[1]);
    else if (is(0, "unbind") && items)
        free_items();
    else if (is(0, "taken"))
        values_taken = number(1);
    else if (is(0, "hang") || is(0, "starve"))
        *(is(0, "hang") ? &callback_hangs : &is_starving) = number(1);
    else
        return obey_cell_command();
    return true;
}

static long obey(void)
{
    if (is(0, "start"))
        return jittop_start(words[1]);
    if (is(0, "second"))
        return start_second_copy();
    if (is(0, "bind"))
        return bind_items();
    if (is(0, "on_sample"))
        return jittop_on_sample(on_sample, jittop_counter("callbacks"));
    if (is(0, "rule"))
        return jittop_add_rule(&(jittop_rule){words[1], words[2], words[3], words[4], words[5],
                                              real(6), real(7), real(8), real(9), number(10),
                                              number(11), words[12], words[13], words[14], real(15),
                                              words[16], words[17]});
    if (is(0, "table"))
        return add_table();
    if (is(0, "fork"))
        return fork_and_wait();
    if (is(0, "exit") || is(0, "_exit"))
        (is(0, "exit") ? exit : _exit)((int)number(1));
    if (is(0, "exec"))
        execl("/proc/self/exe", "scripted_host", "announce", NULL);
    return obey_silent_command() ? 0 : -ENOSYS;
}

static char *unescape(char *word)
{
    char *out = word;
    if (!word || strcmp(word, "%") == 0)
        return NULL;
    for (const char *in = word; *in; out++) {
        bool is_escape = *in == '%';
        *out = (char)(is_escape ? strtol((char[]){in[1], in[2], 0}, NULL, 16) : *in);
        in += is_escape ? 3 : 1;
    }
    *out = '\0';
    return word;
}

int main(int count, char **arguments)
{
    static char line[64 * 1024];
    bool is_quiet = count > 1 && strcmp(arguments[1], "quiet") == 0;
    setvbuf(stdout, NULL, _IONBF, 0);
    setvbuf(stdin, NULL, _IONBF, 0); /* a child must not inherit commands that it has not read */
    if (count > 1 && strcmp(arguments[1], "announce") == 0)
        puts("0");
    while (fgets(line, sizeof line, stdin)) {
        char *rest = line;
        line[strcspn(line, "\n")] = '\0';
        for (size_t i = 0; i < MOST_WORDS; i++)
            words[i] = unescape(strsep(&rest, "\t"));
        long answer = obey();
        if (!is_quiet)
            printf("%ld\n", answer);
    }
    return 0;
}

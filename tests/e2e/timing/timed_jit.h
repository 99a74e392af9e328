/* A VM whose functions time themselves, as an oracle for how the probe shares out time. */
#ifndef TIMED_JIT_H
#define TIMED_JIT_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)

/* Defines a function that the VM names, and NAME_clock, to which the function adds its time. */
#define FUNCTION(name, ...)                                                                        \
    extern const char name##_start[] __asm__("__start_code_" #name);                               \
    extern const char name##_end[] __asm__("__stop_code_" #name);                                  \
    static _Atomic uint64_t *name##_clock;                                                         \
    __attribute__((constructor)) static void declare_##name(void)                                  \
    {                                                                                              \
        name##_clock = add_function(#name, name##_start, name##_end);                              \
    }                                                                                              \
    __attribute__((section("code_" #name), noinline, used)) static void name(__VA_ARGS__)

/* Defines a command, which takes a number. */
#define COMMAND(name)                                                                              \
    static void name##_command(unsigned number);                                                   \
    __attribute__((constructor)) static void declare_##name##_command(void)                        \
    {                                                                                              \
        add_command(#name, name##_command);                                                        \
    }                                                                                              \
    static void name##_command(unsigned number)

_Atomic uint64_t *add_function(const char *name, const char *start, const char *end);
void add_command(const char *name, void (*run)(unsigned number));

uint64_t read_clock(clockid_t clock);

/* Uses so much CPU time, and gives how much it was exactly. */
uint64_t burn(uint64_t time);

pthread_t start_thread(const char *name, void *(*run)(void *data));

#endif

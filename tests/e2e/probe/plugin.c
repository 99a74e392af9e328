/* A library that spends its time in one exported function and in one that stripping leaves
 * nameless. The build gives WORK its name. */
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default"), noinline))

static __attribute__((noinline)) void nameless(uint64_t turns);

EXPORTED void WORK(uint64_t turns)
{
    for (volatile uint64_t left = turns; left > 0;)
        left--;
}

static void nameless(uint64_t turns)
{
    for (volatile uint64_t done = 0; done < turns;)
        done++;
}

__attribute__((visibility("default"))) void (*const routines[])(uint64_t turns) = {WORK, nameless};

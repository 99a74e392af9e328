/* A reader is all that the probe knows of one VM. It builds on the headers of kit/.
 *
 * The probe is a program with one target. It calls a reader in this order, on one thread:
 *
 *   recognise                 once, in a process of its own, so it can leave nothing behind
 *   open                      once, before the viewer is greeted
 *   then every `poll_ms`, and before each sample of the protocol, a drain:
 *     poll                    once, also when sampling is off or refused
 *     hit                     for each hit since the last drain
 *     walk, classify          for each sample since then; `explain` and `list_code` if it is hot
 *     walk, explain_wait      for each thread that has begun to wait
 *     breakpoint              until it gives an address
 *     refresh                 only if a sample of the protocol follows
 *   close                     after a last drain, in which a target that has ended cannot be read
 *
 * Only `capture` is called on other threads.
 *
 * A sample is up to `poll_ms` old when it is walked. So take what changes, such as the frames, from
 * the sample, and read from the target only what stays put. Reads are cached until the next drain.
 * What a reader remembers for longer goes into a cache of the store, which checks it again in each
 * drain, since a VM frees code and uses the address anew.
 *
 * A reader gives frames, and the core makes the profile of them. Its other tables, such as code
 * sizes and exits, it fills through jittop.h as an adapter does.
 *
 * The target is not trusted, and the fuzzer runs every reader: any value that was read may be
 * anything, so each loop needs a bound and each length a limit. A reader keeps no global state.
 * Only `name`, `recognise`, `open` and `walk` are required. */
#ifndef PROBE_READER_H
#define PROBE_READER_H

#include "agent/probe/native/unwind.h"
#include "agent/probe/target/target.h"
#include "base/map.h"
#include "base/memory.h"
#include "jittop.h"

struct capture;
struct cause;
struct evidence;
struct listing;
struct stack;
struct wait;

/* The probe keeps this up to date for as long as the reader is open. */
struct watch_status {
    bool is_sampling;
    bool is_breakpoint_set;
    const char *breakpoint_refusal; /* why there can be none and what lifts that, or NULL */
    bool are_hits_estimated; /* The breakpoint is paced, and a hit counts for its `weight`. */
    uint64_t lost_hits;      /* since the breakpoint was set */
};

/* The times are on the probe's clock. `ended` is 0 while it lasts, and both are if there was none.
 */
struct pause {
    uint64_t began, ended;
};

struct vm_reader {
    const char *name; /* of the VM, for the viewer and for the list of what was looked for */

    /* The words of a command that configure the JIT and hold no secret, as the shell's patterns
     * joined by "|". Reports keep these, and leave other arguments out. */
    const char *jit_options;

    size_t stack_size; /* bytes of stack that a sample copies; absent: 8192; at most 63 KB */
    unsigned poll_ms;  /* absent: 100 */

    /* The VM makes its code writable for each compilation. A record of each change would cost it
     * much, so new mappings are found only by a sample in one, and every few seconds. */
    bool toggles_protection;

    /* Which threads and which native functions are the compiler's or the collector's. A sample on
     * such a thread gets that state and no frames. It is walked, from there, only on request. */
    const struct state_pattern *thread_states, *symbol_states;
    bool walks_every_thread;

    /* Says whether the process has this VM, even one that is still starting. This runs for every
     * process of the machine, so it asks only about modules and their symbols. */
    bool (*recognise)(struct target *target);

    /* Returns the state that the other operations get, never NULL. It declares help and rules. If
     * the VM is not ready or a check fails, it succeeds all the same, and `poll` tries again. */
    void *(*open)(struct target *target, const struct watch_status *status);
    void (*close)(void *state);

    /* A fuller name, such as one with the version. It is asked for once, right after `open`. */
    const char *(*title)(void *state);

    void (*poll)(void *state);
    void (*refresh)(void *state);

    /* Each drain costs a wake-up and cold reads. So a reader with a short `poll_ms` should say here
     * when its VM is not changing, and is then drained only every 100 ms. */
    bool (*is_calm)(void *state);

    /* ---- Stacks ---- */

    /* For a VM whose frames are on a stack of its own. It runs right after a sample, in the sampled
     * thread's place, and copies that stack. Other calls may be running meanwhile, so of the state
     * it reads only fields that are atomic or fixed, and it uses neither the target nor the store.
     * The sample has its registers and its native stack, but no unwinder. */
    void (*capture)(const void *state, const struct sample *sample, struct capture *capture);

    /* Capturing costs the host, so a VM that seldom needs it says here, after each drain, whether
     * it does from now on. Absent: it always does. */
    bool (*wants_capture)(void *state);

    /* Appends the thread's frames to a cleared stack, and says what the innermost was doing. It
     * blames nobody and judges nothing. Most readers begin with stack_unwind_to_vm. */
    void (*walk)(void *state, const struct sample *sample, struct stack *stack);

    /* Gives the thread's full name, or NULL for the kernel's. It is valid until the next call. */
    const char *(*thread_name)(void *state, pid_t tid);

    /* ---- Causes ---- */

    /* Gives the cause of the sample that was just walked, or NULL. It also gets the samples of the
     * compiler's and the collector's threads. */
    const struct cause *(*classify)(void *state, const struct sample *sample,
                                    const struct stack *stack);

    /* Follows `classify` now and then, for a place that has this cause often. It may be slow. */
    void (*explain)(void *state, const struct sample *sample, const struct stack *stack,
                    const struct cause *cause, struct evidence *evidence);

    /* ---- Waiting ---- */

    /* The core corrects a wait by the patterns, and then calls `explain_wait`. */
    const struct wait_pattern *wait_patterns;
    void (*explain_wait)(void *state, const struct sample *sample, const struct stack *stack,
                         struct wait *wait);

    /* For a VM whose collector has threads of its own, gives the latest time that it stopped all
     * others. It is asked after each poll. */
    struct pause (*last_pause)(void *state);

    /* ---- Machine code ---- */

    /* Describes the compiled code around the `code_address` of the stack that was just walked. It
     * is called only for hot functions, and may be slow. Returns false if it cannot tell. */
    bool (*list_code)(void *state, const struct stack *stack, struct listing *listing);

    /* Names the generated code that a call or a jump leads to, or gives NULL. The core names native
     * functions itself. The name is valid until the next call. */
    const char *(*name_code)(void *state, uint64_t address);

    /* ---- Counting ---- */

    /* A reader may have one hardware breakpoint, which changes nothing in the target. Once
     * `breakpoint` returns an address other than 0, `hit` gets a sample for each time that any
     * present or later thread is about to execute it. */
    uint64_t (*breakpoint)(void *state);
    void (*hit)(void *state, const struct sample *sample);

    /* The less a hit holds, the longer a burst of them can be before some are lost. */
    size_t hit_stack_size;  /* absent: 64 */
    uint32_t hit_registers; /* a bit for each, beside SP and PC; the others are 0; absent: all */
};

#endif

/* A reader is all that the probe knows of one VM. This header brings in everything that one needs.
 *
 * The probe is a program with one thread and one target. It calls a reader in this order:
 *
 *   recognise                 once, in a process of its own, so it can leave nothing behind
 *   open                      once, before the viewer is greeted
 *   then every `poll_ms`, and before each sample of the protocol, a drain:
 *     poll                    once, also when sampling is off or refused
 *     hit, resolve            for each hit and each sample since the last drain
 *     breakpoint              until it gives an address
 *     refresh                 only if a sample of the protocol follows
 *   close                     after a last drain, in which a target that has ended cannot be read
 *
 * A sample is up to `poll_ms` old when it is resolved. So take what changes, such as the current
 * frame, from its registers and its copy of the stack, and read from the target only what stays
 * put. Reads are cached until the next drain. What a reader caches for longer, it checks again in
 * each drain, since a VM frees code and uses the address anew.
 *
 * A reader fills its tables through jittop.h, as an adapter does. The probe itself fills
 * "jittop.cpu" from what `resolve` says, and "jittop.threads" and "process".
 *
 * The target is not trusted, and the fuzzer runs every reader: any value that was read may be
 * anything, so each loop needs a bound and each length a limit. A reader keeps no global state.
 * Only `name`, `recognise`, `open` and `resolve` are required. */
#ifndef PROBE_READER_H
#define PROBE_READER_H

#include "agent/probe/containers.h"
#include "agent/probe/sampler/unwind.h"
#include "agent/probe/target/target.h"
#include "jittop.h"

/* The labels of a row of "jittop.cpu". A text must stay valid until the reader is next called. */
struct cpu_labels {
    enum cpu_state state;
    const char *tier, *function, *file;
    uint64_t line;
    const char *symbol, *opcode;
};

/* The probe keeps this up to date for as long as the reader is open. */
struct watch_status {
    bool is_sampling;
    bool is_breakpoint_set;
    const char *breakpoint_refusal; /* why there can be none and what lifts that, or NULL */
    uint64_t lost_hits;             /* since the breakpoint was set */
};

struct vm_reader {
    const char *name; /* of the VM, for the viewer and for the list of what was looked for */

    size_t stack_size; /* bytes of stack that a sample copies; absent: 8192; at most 32768 */
    unsigned poll_ms;  /* absent: 100 */

    /* Which threads and which native functions are the compiler's or the collector's. A sample on
     * such a thread gets that state without a call of `resolve`. */
    const struct state_pattern *thread_states, *symbol_states;

    /* Says whether the process has this VM, even one that is still starting. This runs for every
     * process of the machine, so it asks only about modules and their exported symbols. */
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

    /* Says what the CPU was doing. `labels` starts as CPU_UNKNOWN with no other label. Most readers
     * begin with unwind_to_vm, take the state and symbol from it, and add what its frame tells. */
    void (*resolve)(void *state, const struct sample *sample, struct cpu_labels *labels);

    /* A reader may have one hardware breakpoint, which changes nothing in the target. Once
     * `breakpoint` returns an address other than 0, `hit` gets a sample for each time that any
     * present or later thread is about to execute it, also with sampling off. */
    uint64_t (*breakpoint)(void *state);
    void (*hit)(void *state, const struct sample *sample);

    /* The less a hit holds, the longer a burst of them can be before some are lost. */
    size_t hit_stack_size;  /* absent: 64 */
    uint32_t hit_registers; /* as in 1 << RSI, beside RSP and RIP; the others are 0; absent: all */
};

#endif

/* Says what "jittop.cpu" lacks, why, and what brings it. */
#include "agent/probe/watch.h"

#include <stdarg.h>
#include <stdio.h>

PRINTF_LIKE(2) static void add_sentence(char note[TEXT_LIMIT], const char *format, ...)
{
    size_t length = strlen(note);
    if (length && length + 1 < TEXT_LIMIT)
        note[length++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note + length, TEXT_LIMIT - length, format, arguments);
    va_end(arguments);
}

static bool matters(const struct ledger *ledger, uint64_t time)
{
    return time > larger(ledger->total / 10, SECOND / 5);
}

static void explain_unknown_time(const struct watch *watch, char note[TEXT_LIMIT])
{
    const struct ledger *ledger = &watch->ledger;
    const struct timers *timers = &watch->sampler.timers;
    uint64_t brief = ledger_unknown_time(ledger, ended_threads);
    if (timers->off_at)
        add_sentence(note, "Threads switch so often that sampling would slow the process down, so "
                           "it is on for only a part of the time, and shares are less exact.");
    else if (timers->threads_left_out)
        add_sentence(note,
                     "The %zu least busy threads may have no samples: each thread takes a "
                     "descriptor for each CPU, and there are too few.",
                     timers->threads_left_out);
    else if (matters(ledger, ledger->unknown) && watch->sampler.overflowed_at)
        add_sentence(note, "Some CPU time is unknown: the probe fell behind, and lost samples.");
    else if (matters(ledger, ledger->unknown))
        add_sentence(note,
                     "Some CPU time is unknown: threads %s before they have run for %.2g ms, so "
                     "they get no sample.",
                     brief > ledger->unknown / 2 ? "end" : "go back to sleep",
                     (double)timers_shortest_period(timers) / MILLISECOND);
    if (matters(ledger, watch->time_of_lost_forks))
        add_sentence(note, "The time of some forked processes is unknown: they had ended, or could "
                           "not be read, when their samples were looked at.");
}

void write_cpu_note(const struct watch *watch, char note[TEXT_LIMIT])
{
    char why[REFUSAL_SIZE];
    pid_t pid = target_pid(watch->target);
    int memory_error = target_memory_error(watch->target);
    *note = '\0';
    if (watch->refusal.what) {
        explain_refusal(watch->refusal, pid, why);
        add_sentence(note, "CPU time cannot be sampled: %s.", why);
    } else if (!watch->status.is_sampling) {
        add_sentence(note, "CPU time is not sampled, because of --cpu 0.");
    } else {
        explain_unknown_time(watch, note);
    }
    if (memory_error) {
        explain_unreadable_memory(memory_error, pid, why);
        add_sentence(note,
                     "The VM's memory cannot be read, so its functions have no names and its "
                     "interpreter counts as runtime: %s.",
                     why);
    }
    if (matters(&watch->ledger, watch->ledger.system))
        add_sentence(note, "System time has a thread but no stack, since the kernel may not be "
                           "sampled; run jittop with sudo, or \"sudo sysctl "
                           "kernel.perf_event_paranoid=1\".");
    if (watch->resolver && profile_has_folded(&watch->resolver->profile))
        add_sentence(note, "There are more stacks than fit, so rare ones are folded into their "
                           "callers.");
}

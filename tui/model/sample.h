/* How time passes in the model: samples, windows and resets. */
#ifndef TUI_SAMPLE_H
#define TUI_SAMPLE_H

#include "tui/model/process.h"

struct sample {
    enum source_kind source;
    uint64_t time, taken, reset_time;
    bool is_last;
};

/* Nothing shows until the commit, so half a sample is never seen. */
void sample_add(struct process *process, struct source *source, size_t index, uint64_t delta);
void sample_set_baseline(struct process *process, size_t index, uint64_t value);
void sample_set_inherited(struct process *process, size_t index, uint64_t value);
void sample_commit(struct process *process, const struct sample *sample);

/* The viewer's own reset, and its undoing. */
void process_mark(struct process *process);
void process_unmark(struct process *process);

/* Makes all the time that was watched the last window, for a report's rates. */
void process_widen_window(struct process *process);

#endif

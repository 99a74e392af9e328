#include "agent/probe/generic/hints.h"

#include "proto/protocol.h"

#include <jittop.h>
#include <stdio.h>

static const struct {
    const char *module, *option;
} hints[] = {{"beam*.smp", "ERL_FLAGS=\"+JPperf map\""},
             {"libj9vm*.so", "-XX:+PerfTool"},
             {"*mono-sgen", "--jitmap"},
             {"libmono*.so*", "MONO_ENV_OPTIONS=--jitmap"},
             {"dart", "--generate-perf-events-symbols"},
             {"deno", "--v8-flags=--perf-basic-prof"},
             {"d8", "--perf-basic-prof"},
             {"chrom*", "--js-flags=--perf-basic-prof"},
             {"wasmtime", "--profile=perfmap"},
             {"hhvm", "-vEval.PerfPidMap=true"},
             {"qemu-*", "-perfmap"},
             {"*php*", "-d opcache.jit_debug=16"}};

void note_how_to_get_names(struct target *target)
{
    char note[TEXT_LIMIT];
    size_t i = 0;
    while (i < COUNT_OF(hints) && !target_module_named(target, hints[i].module))
        i++;
    snprintf(note, sizeof note,
             "This JIT's functions have no names. To get them, start it with %s.",
             i < COUNT_OF(hints) ? hints[i].option
                                 : "its option for a perf map, /tmp/perf-PID.map, if it has one");
    jittop_note(builtin_shapes[TABLE_CPU].name, note);
}

# Needs no Ruby to build: inside/ruby_api.h declares what it takes from the Ruby that loads it.

# Both the adapter and the reader show a JIT's statistics, and explain them.
set(shared
  jits/cells.c jits/common.c jits/explain.c jits/memory.c jits/rules.c jits/statistics.c
  jits/yjit.c jits/zjit.c)

jittop_adapter_module(jittop_ruby jittop_adapter ${shared}
  inside/extension.c inside/inspector.c inside/locations.c inside/own_memory.c inside/sampler.c)
target_link_libraries(jittop_ruby PRIVATE jittop_adapter_common jittop::jittop)

jittop_adapter_loader(jittop_ruby_loader jittop_ruby inside/loader.c)
jittop_adapter_loader(jittop_ruby_boot boot inside/boot.c)
jittop_adapter_files(inject jittop.rb jittop/setup.rb jittop/switch.rb)

jittop_adapter_reader(${shared}
  native/collector.c native/machine_code.c native/methods.c native/x86.c
  objects/callers.c objects/interpreter.c objects/iseq.c objects/iseq_index.c objects/layout.c
  reader/jit_state.c reader/reader.c reader/samples.c reader/slow_paths.c)

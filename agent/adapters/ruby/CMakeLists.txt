# Needs no Ruby to build: inside/ruby_api.h declares what it takes from the Ruby that loads it.

# Both the adapter and the reader show a JIT's statistics, and explain them.
set(shared tables/cells.c tables/common.c tables/explain.c tables/memory.c tables/statistics.c
  tables/yjit.c tables/zjit.c)

jittop_adapter_module(jittop_ruby jittop_adapter ${shared}
  inside/extension.c inside/inspector.c inside/locations.c inside/own_memory.c inside/sampler.c)
target_link_libraries(jittop_ruby PRIVATE jittop_adapter_common jittop::jittop)

jittop_adapter_loader(jittop_ruby_loader jittop_ruby inside/loader.c)
jittop_adapter_loader(jittop_ruby_boot boot inside/boot.c)
jittop_adapter_files(inject jittop.rb jittop/setup.rb jittop/switch.rb)

file(GLOB sources CONFIGURE_DEPENDS *.c objects/*.c tables/*.c)
jittop_adapter_reader(${sources})
target_link_libraries(jittop_reader_ruby PRIVATE Zydis)

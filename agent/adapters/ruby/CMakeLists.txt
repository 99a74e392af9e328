# Needs no Ruby to build: ruby_api.h declares what it takes from the Ruby that loads it.
jittop_adapter_module(jittop_ruby jittop_adapter
  extension.c locations.c probe.c sampler.c statistics.c
  jits/common.c jits/jit.c jits/yjit.c jits/zjit.c)
target_link_libraries(jittop_ruby PRIVATE jittop::jittop Threads::Threads)

jittop_adapter_module(jittop_ruby_loader jittop_ruby loader.c)
target_link_libraries(jittop_ruby_loader PRIVATE ${CMAKE_DL_LIBS})

jittop_adapter_files(inject jittop.rb jittop/setup.rb)

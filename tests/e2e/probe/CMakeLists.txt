if(NOT TARGET jittop_probe)
  return()
endif()

add_executable(tiny_jit tiny_jit.c)
target_link_libraries(tiny_jit PRIVATE jittop::jittop)

# It can be copied anywhere, and has no symbols.
add_executable(tiny_jit_static tiny_jit.c)
target_link_libraries(tiny_jit_static PRIVATE jittop::static)
target_link_options(tiny_jit_static PRIVATE -s LINKER:--gc-sections)

foreach(host tiny_jit tiny_jit_static)
  target_link_libraries(${host} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# Two stripped libraries that differ only in a function's name.
foreach(name first second)
  add_library(plugin_${name} MODULE plugin.c)
  target_compile_definitions(plugin_${name} PRIVATE WORK=${name}_work)
  target_compile_options(plugin_${name} PRIVATE -fno-sanitize=all -fno-optimize-sibling-calls)
  target_link_options(plugin_${name} PRIVATE -fno-sanitize=all -s)
endforeach()

add_executable(forbid_perf forbid_perf.c)

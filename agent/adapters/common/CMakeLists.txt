# What the adapters share. It is plain C, so that Ruby's gem can compile it too.
add_library(jittop_adapter_common STATIC declare.c mode.c path.c start.c)
target_include_directories(jittop_adapter_common PUBLIC
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/agent/include")
target_link_libraries(jittop_adapter_common PUBLIC jittop_base Threads::Threads)

# Builds a small library that loads an adapter, as jittop_adapter_module builds that adapter.
#
# One in LD_PRELOAD is in every process, whatever its C library. So it names no library and no
# symbol version, brings no sanitizer's runtime, and takes only two mappings.
function(jittop_adapter_loader target output)
  jittop_adapter_module(${target} ${output} ${ARGN} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/loader.c")
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "")
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE
    -fno-sanitize=all -fno-stack-protector -U_FORTIFY_SOURCE)
  target_link_options(${target} PRIVATE
    -fno-sanitize=all -nostdlib "LINKER:-z,noseparate-code,-z,norelro")
endfunction()

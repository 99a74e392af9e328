if(NOT TARGET jittop_probe)
  return()
endif()

# It can be copied anywhere, and its stacks are as its source says.
add_executable(timed_jit timed_jit.c computing.c waiting.c)
target_link_libraries(timed_jit PRIVATE jittop::static PkgConfig::JITTOP_UV Threads::Threads)
target_compile_options(timed_jit PRIVATE -fno-optimize-sibling-calls -fno-sanitize=all)

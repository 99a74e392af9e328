add_executable(scripted_host scripted_host.c)
target_link_libraries(scripted_host PRIVATE jittop::jittop)

# It can be copied anywhere, and its agent's allocations can be made to fail.
add_executable(scripted_host_static scripted_host.c)
target_link_libraries(scripted_host_static PRIVATE jittop::static)
target_compile_definitions(scripted_host_static PRIVATE WRAPS_ALLOCATION)
foreach(function malloc calloc realloc reallocarray aligned_alloc mmap)
  target_link_options(scripted_host_static PRIVATE "LINKER:--wrap=${function}")
endforeach()
target_link_libraries(scripted_host_static PRIVATE ${CMAKE_DL_LIBS})

add_executable(hazards hazards.c)
target_link_libraries(hazards PRIVATE jittop::jittop PkgConfig::JITTOP_UV Threads::Threads)

# The same host without the agent shows what its output and status must be.
add_executable(hazards_alone hazards.c)
target_include_directories(hazards_alone PRIVATE "${PROJECT_SOURCE_DIR}/agent/include")
target_compile_definitions(hazards_alone PRIVATE JITTOP_DISABLE)
target_link_libraries(hazards_alone PRIVATE PkgConfig::JITTOP_UV Threads::Threads)

# Stock VMs get it by LD_PRELOAD.
add_library(calm_fork SHARED calm_fork.c)
target_link_options(calm_fork PRIVATE LINKER:-z,initfirst)
if(JITTOP_SANITIZE MATCHES "address")
  foreach(host scripted_host hazards)
    target_link_libraries(${host} PRIVATE -Wl,--no-as-needed calm_fork)
  endforeach()
endif()

add_executable(forbid_io_uring forbid_io_uring.c)

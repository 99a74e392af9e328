# The benchmarks build these themselves, against an installed jittop. This keeps them compiling.
add_library(bench_hosts OBJECT host.c increment.c probe_host.c sample.c)
target_link_libraries(bench_hosts PRIVATE jittop::jittop)

find_path(JITTOP_PCP pcp/pmapi.h)
if(JITTOP_PCP)
  target_sources(bench_hosts PRIVATE peer_pcp.c)
endif()

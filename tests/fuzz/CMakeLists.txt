# Every build compiles the targets, so that they cannot rot. Only `./dev fuzz` links them.
set(adapter "${PROJECT_SOURCE_DIR}/agent/adapters/javascriptcore/inside")
set(javascriptcore_log_sources "${adapter}/log.c" "${adapter}/parse.c")

foreach(name frames recording javascriptcore_log)
  if(JITTOP_SANITIZE MATCHES "fuzzer")
    add_executable(fuzz_${name} ${name}.c ${${name}_sources})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.c)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE jittop_viewer)
endforeach()

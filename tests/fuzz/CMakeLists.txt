# Every build compiles the targets, so that they cannot rot. Only `./dev fuzz` links them.
function(add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "SOURCES;TESTED;LIBRARIES")
  if(JITTOP_SANITIZE MATCHES "fuzzer")
    add_executable(fuzz_${name} ${fuzzer_SOURCES} ${fuzzer_TESTED})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${fuzzer_SOURCES})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${fuzzer_LIBRARIES})
endfunction()

set(adapters "${PROJECT_SOURCE_DIR}/agent/adapters")
add_fuzzer(frames SOURCES frames.c LIBRARIES jittop_viewer)
add_fuzzer(recording SOURCES recording.c LIBRARIES jittop_viewer)
add_fuzzer(javascriptcore_log SOURCES javascriptcore_log.c LIBRARIES jittop_viewer
  TESTED "${adapters}/javascriptcore/inside/log.c" "${adapters}/javascriptcore/inside/parse.c")

if(NOT TARGET jittop_probe)
  return()
endif()

add_fuzzer(node_texts SOURCES node_texts.c LIBRARIES jittop_readers
  TESTED "${adapters}/node/inside/deopts.c")
add_fuzzer(perf_map SOURCES perf_map.c LIBRARIES jittop_probe_core)
add_fuzzer(unwinder SOURCES unwinder.c LIBRARIES jittop_probe_core)
target_compile_definitions(fuzz_unwinder PRIVATE PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

set(probe "${PROJECT_SOURCE_DIR}/agent/probe")

# Each script in readers/hosts makes a target, for the reader that recognises the script's VM.
add_library(fuzz_readers OBJECT readers/readers.c readers/damage.c)
target_link_libraries(fuzz_readers PUBLIC jittop_readers)
target_link_options(fuzz_readers INTERFACE "LINKER:--wrap=memory_read,--wrap=memory_read_fresh"
  "LINKER:--wrap=target_read_many,--wrap=target_read_file,--wrap=symbols_next")
if(JITTOP_SANITIZE MATCHES "fuzzer")
  set_source_files_properties(readers/damage.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
  # Every read passes through these, and tracing their comparisons would halve the speed.
  set_source_files_properties(${probe}/target/memory.c ${probe}/target/target.c
    TARGET_DIRECTORY jittop_probe_core PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()
file(GLOB scripts CONFIGURE_DEPENDS readers/hosts/*)
foreach(script IN LISTS scripts)
  get_filename_component(name "${script}" NAME_WE)
  add_fuzzer(reader_${name} SOURCES readers/specimen.c LIBRARIES fuzz_readers)
  target_compile_definitions(fuzz_reader_${name} PRIVATE
    HOST_SCRIPT="${script}" PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endforeach()
add_dependencies(fuzz_reader_generic tiny_jit)

if(NOT JITTOP_HAS_PROBE)
  message(STATUS "Leaving out the probe, which needs x86-64: jittop will see only what agents tell")
  return()
endif()

get_property(readers GLOBAL PROPERTY JITTOP_READERS)
pkg_check_modules(JITTOP_DW REQUIRED IMPORTED_TARGET libdw libelf zlib)
find_library(JITTOP_ZYDIS Zydis REQUIRED)

# The core is an archive, and holds the agent's objects too, so that the probe takes only those that
# it calls. With the one that marks a process as having an agent, it would count as a VM itself.
file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/(main|recognise)\\.c$")
add_library(jittop_probe_core STATIC ${sources}
  $<TARGET_OBJECTS:jittop_agent> $<TARGET_OBJECTS:jittop_wire>)
set_target_properties(jittop_probe_core PROPERTIES ARCHIVE_OUTPUT_DIRECTORY .)
target_include_directories(jittop_probe_core PUBLIC "${PROJECT_SOURCE_DIR}" ../include)
# libstdc++ is for its demangler, and is named by its file so that no C++ compiler is needed.
target_link_libraries(jittop_probe_core PUBLIC
  jittop_base "${JITTOP_ZYDIS}"
  PkgConfig::JITTOP_DW PkgConfig::JITTOP_UV PkgConfig::JITTOP_MSGPACK -l:libstdc++.so.6)

foreach(reader IN LISTS readers)
  string(APPEND declarations "extern const struct vm_reader ${reader}_reader;\n")
  string(APPEND addresses "&${reader}_reader, ")
endforeach()
configure_file(readers.c.in readers.c @ONLY)
list(TRANSFORM readers PREPEND jittop_reader_)

add_library(jittop_readers STATIC recognise.c "${CMAKE_CURRENT_BINARY_DIR}/readers.c")
set_target_properties(jittop_readers PROPERTIES ARCHIVE_OUTPUT_DIRECTORY .)
target_link_libraries(jittop_readers PRIVATE ${readers} jittop_adapter_common
                                     PUBLIC jittop_probe_core)

add_executable(jittop_probe main.c)
target_link_libraries(jittop_probe PRIVATE jittop_readers)
set_target_properties(jittop_probe PROPERTIES OUTPUT_NAME probe
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/jittop")
install(TARGETS jittop_probe DESTINATION "${CMAKE_INSTALL_LIBDIR}/jittop")

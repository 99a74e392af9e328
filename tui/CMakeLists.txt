pkg_check_modules(JITTOP_CURSES REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(JITTOP_JSON REQUIRED IMPORTED_TARGET json-c)
pkg_check_modules(JITTOP_ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(JITTOP_PROTOBUF REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(JITTOP_PROTOC protoc-c REQUIRED)
pkg_check_modules(JITTOP_HTTP QUIET IMPORTED_TARGET libmicrohttpd)

add_custom_command(OUTPUT profile.pb-c.c profile.pb-c.h DEPENDS reports/pprof/profile.proto
  COMMAND "${JITTOP_PROTOC}" --c_out=. "--proto_path=${CMAKE_CURRENT_SOURCE_DIR}/reports/pprof" profile.proto)
add_library(jittop_pprof STATIC profile.pb-c.c)
target_include_directories(jittop_pprof SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(jittop_pprof PUBLIC PkgConfig::JITTOP_PROTOBUF)

# See packaging/Preload.cmake.
include(CheckCSourceCompiles)
check_c_source_compiles("#include <stdio.h>\nint main(void) { return __GLIBC__ + __x86_64__; }"
                        JITTOP_PRELOADS_BY_PLATFORM)
add_compile_definitions(PRELOADS_BY_PLATFORM=$<BOOL:${JITTOP_PRELOADS_BY_PLATFORM}>)

# All that knows no terminal.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS base/*.c model/*.c query/*.c sources/*.c reports/*.c)

# Adds a source that holds a file's text as an array of this name.
function(jittop_embed name path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(GENERATE OUTPUT "${name}.c" CONTENT "const char ${name}[] = {${bytes}0};\n")
  set(sources ${sources} "${CMAKE_CURRENT_BINARY_DIR}/${name}.c" PARENT_SCOPE)
endfunction()
jittop_embed(html_style reports/documents/html/page.css)
jittop_embed(html_script reports/documents/html/page.js)

add_library(jittop_viewer STATIC ${sources})
target_link_libraries(jittop_viewer PUBLIC
  jittop_base jittop_wire jittop_pprof PkgConfig::JITTOP_UV PkgConfig::JITTOP_JSON PkgConfig::JITTOP_ZLIB m)
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(jittop_viewer PRIVATE JITTOP_BIN_TO_LIB="${bin_to_lib}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS commands/*.c screen/*.c)
add_executable(jittop_command main.c ${sources})
set_target_properties(jittop_command PROPERTIES OUTPUT_NAME jittop)
target_link_libraries(jittop_command PRIVATE jittop_viewer PkgConfig::JITTOP_CURSES)
install(TARGETS jittop_command)

add_executable(jittop_witness witness.c)
set_target_properties(jittop_witness PROPERTIES OUTPUT_NAME witness
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/jittop")
target_include_directories(jittop_witness PRIVATE "${PROJECT_SOURCE_DIR}")
install(TARGETS jittop_witness DESTINATION "${CMAKE_INSTALL_LIBDIR}/jittop")

if(JITTOP_HTTP_FOUND)
  add_executable(jittop_exporter exporter/main.c exporter/peer.c exporter/profiles.c exporter/response.c)
  set_target_properties(jittop_exporter PROPERTIES OUTPUT_NAME exporter
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/jittop")
  target_link_libraries(jittop_exporter PRIVATE jittop_viewer PkgConfig::JITTOP_HTTP)
  install(TARGETS jittop_exporter DESTINATION "${CMAKE_INSTALL_LIBDIR}/jittop")
else()
  message(STATUS "Leaving out \"jittop serve\": it needs libmicrohttpd-dev")
endif()

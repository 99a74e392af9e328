pkg_check_modules(JITTOP_CURSES REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(JITTOP_JSON REQUIRED IMPORTED_TARGET json-c)
pkg_check_modules(JITTOP_ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(JITTOP_HTTP QUIET IMPORTED_TARGET libmicrohttpd)

# All that knows no terminal.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS base/*.c model/*.c query/*.c sources/*.c reports/*.c)
add_library(jittop_viewer STATIC ${sources})
target_link_libraries(jittop_viewer PUBLIC
  jittop_wire PkgConfig::JITTOP_UV PkgConfig::JITTOP_JSON PkgConfig::JITTOP_ZLIB m)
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
  add_executable(jittop_exporter exporter.c)
  set_target_properties(jittop_exporter PROPERTIES OUTPUT_NAME exporter
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/jittop")
  target_link_libraries(jittop_exporter PRIVATE jittop_viewer PkgConfig::JITTOP_HTTP)
  install(TARGETS jittop_exporter DESTINATION "${CMAKE_INSTALL_LIBDIR}/jittop")
else()
  message(STATUS "Leaving out \"jittop serve\": it needs libmicrohttpd-dev")
endif()

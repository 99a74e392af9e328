cmake_minimum_required(VERSION 3.18)
project(jittop VERSION 1.1.1 DESCRIPTION "top for JITs" LANGUAGES C)

# Inside another project (FetchContent) only the library is built.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" standalone)
option(JITTOP_VIEWER "Build the jittop command, the adapters and the example" ${standalone})
option(JITTOP_WERROR "Treat warnings as errors" OFF)
set(JITTOP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

if(standalone)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  # The build tree has the layout of an installed one, so that both find the adapters alike.
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_definitions(_GNU_SOURCE JITTOP_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${JITTOP_WERROR}>:-Werror>)
if(JITTOP_SANITIZE)
  add_compile_options(-fsanitize=${JITTOP_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${JITTOP_SANITIZE})
endif()

pkg_check_modules(JITTOP_UV REQUIRED IMPORTED_TARGET libuv>=1.44)
pkg_search_module(JITTOP_MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)

add_subdirectory(proto)
add_subdirectory(agent)

if(JITTOP_VIEWER)
  add_subdirectory(base)
  add_subdirectory(tui)
  add_subdirectory(agent/adapters)
  add_subdirectory(agent/examples)
endif()

if(standalone)
  include(packaging/Package.cmake)
  include(CTest)
  if(BUILD_TESTING AND JITTOP_VIEWER)
    add_subdirectory(tests)
  endif()
endif()

add_subdirectory(hosts)
add_subdirectory(fuzz)
add_subdirectory(bench)
file(GLOB helpers CONFIGURE_DEPENDS e2e/*/CMakeLists.txt)
foreach(helper IN LISTS helpers)
  get_filename_component(folder "${helper}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()

pkg_check_modules(JITTOP_CMOCKA QUIET IMPORTED_TARGET cmocka)
if(JITTOP_CMOCKA_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS unit/*.c)
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(unit_${name} "${source}")
    target_link_libraries(unit_${name} PRIVATE jittop_viewer PkgConfig::JITTOP_CMOCKA)
    add_test(NAME unit_${name} COMMAND unit_${name})
  endforeach()
  # A test in a folder, such as unit/probe or a VM's, gets the probe and all of its readers.
  file(GLOB sources CONFIGURE_DEPENDS unit/*/*.c)
  foreach(source IN LISTS sources)
    if(TARGET jittop_readers AND source MATCHES "([^/]+)/([^/]+)[.]c$")
      set(name unit_${CMAKE_MATCH_1}_${CMAKE_MATCH_2})
      add_executable(${name} "${source}")
      target_link_libraries(${name} PRIVATE jittop_readers PkgConfig::JITTOP_CMOCKA)
      add_test(NAME ${name} COMMAND ${name})
    endif()
  endforeach()
else()
  message(STATUS "Leaving out the unit tests: they need libcmocka-dev")
endif()

# The system's Python comes first, since that is the one that its packages serve.
find_program(JITTOP_PYTHON python3 HINTS /usr/bin)
execute_process(COMMAND "${JITTOP_PYTHON}" -c "import pytest, msgpack"
                RESULT_VARIABLE lacks_modules OUTPUT_QUIET ERROR_QUIET)
if(lacks_modules)
  message(STATUS "Leaving out the end-to-end tests: they need python3-pytest and python3-msgpack")
  return()
endif()

file(GLOB files CONFIGURE_DEPENDS e2e/test_*.py)
if(JITTOP_SANITIZE MATCHES "thread")
  list(FILTER files INCLUDE REGEX "/test_agent_[a-z]*.py$") # only the agent has threads
  # ThreadSanitizer cannot follow a thread that the child of a process with threads starts, or be
  # loaded into a stock VM.
  set(selection -k "not forked_child and not closes_all_after and not daemonises and not under_run")
elseif(JITTOP_SANITIZE)
  list(FILTER files EXCLUDE REGEX "/test_packaging.py$") # nobody installs such a build
endif()
foreach(file IN LISTS files)
  get_filename_component(name "${file}" NAME_WE)
  string(REGEX REPLACE "^test_" "" name "${name}")
  add_test(NAME ${name} COMMAND "${JITTOP_PYTHON}" -B -m pytest -q -rs ${selection} "${file}"
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "JITTOP_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 300)
endforeach()
if(TEST packaging)
  set_tests_properties(packaging PROPERTIES COST 1000) # the longest starts first
endif()
if(TEST probe_time)
  # These compare with a program's own clocks, which takes a CPU for it and one for the probe.
  set_tests_properties(probe_time probe_waiting PROPERTIES PROCESSORS 2)
endif()

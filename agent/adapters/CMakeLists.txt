# Every folder here is one VM. What it builds goes to LIBDIR/jittop/FOLDER, where the jittop command
# reads the file `inject` to learn how the adapter is loaded.

# Copies files of the current folder to the adapter's folder, in the build tree and when installing.
function(jittop_adapter_files)
  foreach(file IN LISTS ARGN)
    get_filename_component(folder "${file}" DIRECTORY)
    configure_file("${file}" "${PROJECT_BINARY_DIR}/${adapter_dir}/${file}" COPYONLY)
    install(FILES "${file}" DESTINATION "${adapter_dir}/${folder}")
  endforeach()
endfunction()

# Builds TARGET as OUTPUT.so in the adapter's folder. It finds libjittop from any prefix.
function(jittop_adapter_module target output)
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME "${output}" INSTALL_RPATH "$ORIGIN/../.."
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${adapter_dir}")
  target_link_options(${target} PRIVATE "LINKER:-z,nodelete")
  install(TARGETS ${target} DESTINATION "${adapter_dir}")
endfunction()

# Links these sources into the probe, and into the fuzz target reader_FOLDER. They define
# `const struct vm_reader FOLDER_reader`, and are built as the target jittop_reader_FOLDER.
function(jittop_adapter_reader)
  add_library(jittop_reader_${adapter} OBJECT ${ARGN})
  target_link_libraries(jittop_reader_${adapter} PRIVATE jittop_agent)
  if(JITTOP_HAS_PROBE)
    set_property(GLOBAL APPEND PROPERTY JITTOP_READERS ${adapter})
  else()
    set_target_properties(jittop_reader_${adapter} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_SIZEOF_VOID_P}" "x86_64 8" JITTOP_HAS_PROBE)

file(GLOB adapters CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
list(TRANSFORM adapters REPLACE "/.*" "")
foreach(adapter IN LISTS adapters)
  set(adapter_dir "${CMAKE_INSTALL_LIBDIR}/jittop/${adapter}")
  add_subdirectory(${adapter})
endforeach()

# The probe comes last, since it links the readers that the folders have added.
add_subdirectory(../probe "${PROJECT_BINARY_DIR}/agent/probe")

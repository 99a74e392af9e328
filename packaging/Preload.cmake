# A 32-bit program cannot load a 64-bit library, and prints an error if LD_PRELOAD names one. So
# LD_PRELOAD names NAME${PLATFORM}.so, in which glibc fills in the kind of processor. Each such name
# is a link, to NAME.so or, for the 32-bit kinds, to a library that does nothing.
set(adapters "${CMAKE_INSTALL_LIBDIR}/jittop")

add_library(jittop_nothing MODULE "${CMAKE_CURRENT_LIST_DIR}/nothing.c")
set_target_properties(jittop_nothing PROPERTIES PREFIX "" OUTPUT_NAME nothing32 INSTALL_RPATH ""
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${adapters}")
target_compile_options(jittop_nothing PRIVATE -m32 -fno-sanitize=all)
target_link_options(jittop_nothing PRIVATE -m32 -fno-sanitize=all -nostdlib)
install(TARGETS jittop_nothing DESTINATION "${adapters}")

function(jittop_link_platforms folder name destination)
  foreach(platform IN LISTS ARGN)
    set(link "${PROJECT_BINARY_DIR}/${adapters}/${folder}/${name}${platform}.so")
    if(NOT IS_SYMLINK "${link}")
      file(CREATE_LINK "${destination}" "${link}" SYMBOLIC)
    endif()
    install(FILES "${link}" DESTINATION "${adapters}/${folder}")
  endforeach()
endfunction()

file(GLOB injects "${PROJECT_BINARY_DIR}/${adapters}/*/inject")
foreach(inject IN LISTS injects)
  string(REGEX REPLACE ".*/(.*)/inject" "\\1" folder "${inject}")
  file(STRINGS "${inject}" names REGEX "^[a-z ]* LD_PRELOAD ")
  list(TRANSFORM names REPLACE ".*/(.*)\\.so" "\\1")
  foreach(name IN LISTS names)
    jittop_link_platforms(${folder} ${name} ${name}.so x86_64 haswell xeon_phi)
    jittop_link_platforms(${folder} ${name} ../nothing32.so i586 i686)
  endforeach()
endforeach()

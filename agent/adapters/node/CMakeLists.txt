# No header of V8 is needed: every symbol and offset is looked up in the running process.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64" OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(STATUS "jittop: leaving out the Node adapter, which needs x86-64")
  return()
endif()

include(../common/javascript/library.cmake)
file(GLOB reader CONFIGURE_DEPENDS *.c objects/*.c source/*.c tables/*.c)
list(FILTER reader EXCLUDE REGEX "/loader.c$")
jittop_adapter_reader(${reader})
target_link_libraries(jittop_reader_node PUBLIC jittop_javascript)

# The adapter writes to a field of glibc's FILE.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h JITTOP_HAS_GLIBC)
if(JITTOP_HAS_GLIBC)
  file(GLOB inside CONFIGURE_DEPENDS inside/*.c source/*.c)
  jittop_adapter_module(jittop_node adapter ${inside} embedder.c layout.c objects/catalog.c
    objects/code.c objects/heap.c objects/text.c tables/help.c tables/sites.c troubles.c)
  target_link_libraries(jittop_node PRIVATE jittop::jittop jittop_javascript ${CMAKE_DL_LIBS})
  jittop_adapter_loader(jittop_node_loader loader loader.c)
  jittop_adapter_files(inject)
endif()

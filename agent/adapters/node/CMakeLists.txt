# No header of V8 is needed: every symbol and offset is looked up in the running process.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64" OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(STATUS "jittop: leaving out the Node adapter, which needs x86-64")
  return()
endif()

file(GLOB shared CONFIGURE_DEPENDS explain.c rules.c layout.c objects/*.c source/*.c)
file(GLOB reader CONFIGURE_DEPENDS reader/*.c)
file(GLOB inside CONFIGURE_DEPENDS inside/*.c)

jittop_adapter_reader(${reader} ${shared})

# The adapter writes to a field of glibc's FILE.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h JITTOP_HAS_GLIBC)
if(JITTOP_HAS_GLIBC)
  jittop_adapter_module(jittop_node adapter ${inside} ${shared})
  target_link_libraries(jittop_node PRIVATE jittop::jittop jittop_adapter_common ${CMAKE_DL_LIBS})
  jittop_adapter_loader(jittop_node_loader loader loader.c)
  jittop_adapter_files(inject)
endif()

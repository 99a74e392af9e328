# No header of JavaScriptCore is needed: every symbol is looked up in the running process.
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(STATUS "jittop: leaving out the JavaScriptCore adapter, which needs a 64-bit system")
  return()
endif()

include(../common/javascript/library.cmake)

# Both the adapter and the reader explain the numbers, and read the VM's objects.
set(shared explain.c rules.c objects/block.c objects/classes.c objects/lines.c
  objects/memory.c objects/text.c)

jittop_adapter_module(jittop_javascriptcore adapter ${shared}
  inside/adapter.c inside/cost.c inside/exits.c inside/library.c inside/log.c inside/opcodes.c
  inside/parse.c inside/places.c inside/sizes.c)
target_link_libraries(jittop_javascriptcore PRIVATE
  jittop_javascript jittop::jittop ${CMAKE_DL_LIBS})

jittop_adapter_loader(jittop_javascriptcore_loader loader inside/loader.c)
jittop_adapter_files(inject)

pkg_check_modules(JITTOP_MD REQUIRED IMPORTED_TARGET GLOBAL libmd)
jittop_adapter_reader(${shared}
  causes.c evidence.c frames.c listing.c reader.c waits.c walk.c
  objects/builtins.c objects/bytecode.c objects/code.c objects/exits.c objects/functions.c
  objects/guards.c objects/heaps.c objects/library.c objects/owners.c objects/regexps.c
  objects/shapes.c
  tables/discards.c tables/exits.c tables/statistics.c)
target_link_libraries(jittop_reader_javascriptcore PUBLIC jittop_javascript PkgConfig::JITTOP_MD)

# No header of JavaScriptCore is needed: every symbol is looked up in the running process.
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(STATUS "jittop: leaving out the JavaScriptCore adapter, which needs a 64-bit system")
  return()
endif()

jittop_adapter_module(jittop_javascriptcore adapter
  adapter.c exits.c explain.c library.c log.c opcodes.c parse.c sizes.c)
target_link_libraries(jittop_javascriptcore PRIVATE
  jittop_adapter_common jittop::jittop ${CMAKE_DL_LIBS})

jittop_adapter_loader(jittop_javascriptcore_loader loader loader.c)
jittop_adapter_files(inject)

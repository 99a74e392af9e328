# The module runs inside LuaJIT, and the reader beside it, in the probe.
set(shared objects/bytecode.c objects/structures.c tables/place.c tables/reasons.c tables/tables.c)
set(reader causes.c evidence.c layout.c listing.c obstacles.c reader.c waits.c walk.c
  frames/cursor.c frames/in_interpreter.c frames/in_trace.c frames/passage.c
  objects/builtins.c objects/functions.c objects/helpers.c objects/interpreter.c objects/origins.c
  objects/threads.c objects/traces.c tables/caches.c tables/rules.c)
jittop_adapter_reader(${reader} ${shared})

pkg_check_modules(JITTOP_LUAJIT QUIET luajit)
if(NOT JITTOP_LUAJIT_FOUND)
  message(STATUS "Leaving out the LuaJIT module: it needs LuaJIT's headers (libluajit-5.1-dev)")
  return()
endif()

# No Lua library is linked: the module uses the LuaJIT of the process that loads it.
set(module brink.c events.c exits.c module.c places.c start.c statistics.c traces.c vm.c)
list(TRANSFORM module PREPEND inside/)
jittop_adapter_module(jittop_luajit jittop ${module} ${shared})
target_include_directories(jittop_luajit SYSTEM PRIVATE ${JITTOP_LUAJIT_INCLUDE_DIRS})
target_link_libraries(jittop_luajit PRIVATE jittop::jittop jittop_adapter_common)
jittop_adapter_files(inject init.lua)

# Where require("jittop") looks by itself. It is as far from libjittop as the adapter's folder.
install(TARGETS jittop_luajit DESTINATION "${CMAKE_INSTALL_LIBDIR}/lua/5.1")

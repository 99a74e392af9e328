# The module runs inside LuaJIT, and the reader beside it, in the probe.
set(shared explain.c place.c reasons.c structures.c tables.c)
set(reader c_functions.c caches.c compiled.c crossings.c functions.c interpreter.c obstacles.c
  reader.c resolve.c rules.c states.c)
list(TRANSFORM reader PREPEND reader/)
jittop_adapter_reader(${reader} ${shared})

pkg_check_modules(JITTOP_LUAJIT QUIET luajit)
if(NOT JITTOP_LUAJIT_FOUND)
  message(STATUS "Leaving out the LuaJIT module: it needs LuaJIT's headers (libluajit-5.1-dev)")
  return()
endif()

# No Lua library is linked: the module uses the LuaJIT of the process that loads it.
set(module brink.c events.c exits.c layout.c module.c places.c recent_rows.c start.c statistics.c
  stopwatch.c traces.c vm.c)
list(TRANSFORM module PREPEND inside/)
jittop_adapter_module(jittop_luajit jittop ${module} ${shared})
target_include_directories(jittop_luajit SYSTEM PRIVATE ${JITTOP_LUAJIT_INCLUDE_DIRS})
target_link_libraries(jittop_luajit PRIVATE jittop::jittop jittop_adapter_common)
jittop_adapter_files(inject init.lua)

# Where require("jittop") looks by itself. It is as far from libjittop as the adapter's folder.
install(TARGETS jittop_luajit DESTINATION "${CMAKE_INSTALL_LIBDIR}/lua/5.1")

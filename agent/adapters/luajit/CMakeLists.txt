pkg_check_modules(JITTOP_LUAJIT QUIET luajit)
if(NOT JITTOP_LUAJIT_FOUND)
  message(STATUS "Leaving out the LuaJIT adapter: it needs LuaJIT's headers (libluajit-5.1-dev)")
  return()
endif()

# No Lua library is linked: the module uses the LuaJIT of the process that loads it.
jittop_adapter_module(jittop_luajit jittop
  agent.c events.c exits.c labels.c layout.c module.c statistics.c stopwatch.c traces.c vm.c)
target_include_directories(jittop_luajit SYSTEM PRIVATE ${JITTOP_LUAJIT_INCLUDE_DIRS})
target_link_libraries(jittop_luajit PRIVATE jittop::jittop Threads::Threads)
jittop_adapter_files(inject init.lua)

# Where require("jittop") looks by itself. It is as far from libjittop as the adapter's folder.
install(TARGETS jittop_luajit DESTINATION "${CMAKE_INSTALL_LIBDIR}/lua/5.1")

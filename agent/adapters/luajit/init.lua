-- Runs from LUA_INIT, in LuaJIT and in every version of PUC Lua, with this folder as its argument.
local folder = ...

-- When two installations of jittop are nested, the "user's" LUA_INIT leads back here.
local registry = debug.getregistry()
if registry["jittop.init"] then
   return
end
registry["jittop.init"] = true

local end_lua_init
if package.loaded.jit then
   local open = package.loadlib(folder .. "/jittop.so", "luaopen_jittop")
   local standalone = true
   if open then
      package.loaded.jittop, end_lua_init = open("jittop", standalone)
   end
end

local own = os.getenv("JITTOP_USER_LUA_INIT")
if own then
   local chunk, problem
   if own:sub(1, 1) == "@" then
      chunk, problem = loadfile(own:sub(2))
   else
      chunk, problem = (loadstring or load)(own, "=LUA_INIT")
   end
   if not chunk then
      error(problem, 0)
   end
   chunk()
   if end_lua_init then
      end_lua_init()
   end
end

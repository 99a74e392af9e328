-- luajit lint.lua ROUNDS FILE...
-- A large, real program that overflows LuaJIT's default limits: luacheck.
package.path = package.path .. ";/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"
local luacheck = require("luacheck")

for _ = 1, tonumber(arg[1]) do
   assert(luacheck.check_files({unpack(arg, 2)}).fatals == 0)
end

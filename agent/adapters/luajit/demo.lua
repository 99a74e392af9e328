-- luajit demo.lua [ROUNDS]
-- A real program that LuaJIT has real trouble with: luacheck, checking Penlight's sources again and
-- again. It prints nothing, and without ROUNDS it never ends.

local function fail(status, message)
   io.stderr:write("demo.lua: ", message, "\n")
   os.exit(status)
end

if #arg > 1 or (arg[1] and not arg[1]:match("^%d+$")) then
   fail(2, "expected at most a number of rounds, as in: luajit demo.lua 3")
end
local rounds = tonumber(arg[1]) or math.huge

-- Debian's modules also serve a LuaJIT from elsewhere.
package.path = package.path .. ";/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"

local function find(module, debian_package)
   return package.searchpath(module, package.path)
      or fail(1, ("cannot find the module %s; install %s"):format(module, debian_package))
end

find("luacheck", "lua-check")
local luacheck = require("luacheck")

local files = {}
for name in ([[
   Date List Map MultiMap OrderedMap Set app array2d class compat comprehension config data dir
   file func import_into input lapp lexer luabalanced operator path permute pretty seq sip strict
   stringio stringx tablex template test text types url utils xml
]]):gmatch("%S+") do
   files[#files + 1] = find("pl." .. name, "lua-penlight")
end

for _ = 1, rounds do
   if luacheck.check_files(files).fatals > 0 then
      fail(1, "luacheck could not read Penlight's sources")
   end
end

-- luajit demo.lua [ROUNDS]
-- A linter with one slow line. It checks Penlight's sources with luacheck, which is a hot spot, and
-- looks for names that may be typos of each other, which is a finding.
-- It prints nothing, and without ROUNDS it never ends.

-- luacheck has more hot code than the default limits hold.
jit.opt.start("maxmcode=65536", "maxtrace=65000")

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

-- The number of edits that turn one word into another.
local function distance(from, to)
   local above = {}
   for j = 0, #to do
      above[j] = j
   end
   for i = 1, #from do
      local diagonal = above[0]
      above[0] = i
      for j = 1, #to do
         local function cost() return from:byte(i) == to:byte(j) and 0 or 1 end
         diagonal, above[j] = above[j], math.min(above[j] + 1, above[j - 1] + 1, diagonal + cost())
      end
   end
   return above[#to]
end

local function count_typos(source)
   local names, typos = {}, 0
   for name in source:gmatch("%a[%w_]+") do
      if not names[name] and #names < 120 then
         for _, other in ipairs(names) do
            typos = typos + (distance(name, other) == 1 and 1 or 0)
         end
         names[#names + 1], names[name] = name, true
      end
   end
   return typos
end

for _ = 1, rounds do
   for _, path in ipairs(files) do
      local file = assert(io.open(path))
      local source = file:read("*a")
      file:close()
      luacheck.check_strings({source})
      count_typos(source)
   end
end

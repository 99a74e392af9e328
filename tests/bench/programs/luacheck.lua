-- luacheck checks Penlight: once, and again for each line of input.
package.path = package.path .. ";/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"
local luacheck = require("luacheck")

local files = {}
for path in io.popen("ls /usr/share/lua/5.1/pl/*.lua"):lines() do
   files[#files + 1] = path
end

repeat
   print(luacheck.check_files(files).warnings)
   io.flush()
until not io.read()

-- Parent and child each run mixed.lua and print their pid and counts. Another child only execs.
local ffi = require("ffi")
ffi.cdef([[
   int fork(void), getpid(void), wait(int *status);
   int execlp(const char *file, const char *name, ...);
]])

if ffi.C.fork() == 0 then
   ffi.C.execlp("true", "true", nil)
end
local is_parent = ffi.C.fork() ~= 0
local counts = require("count")(function() require("mixed") end)
io.write(ffi.C.getpid() .. " " .. counts)
if is_parent then
   ffi.C.wait(nil)
   ffi.C.wait(nil)
end

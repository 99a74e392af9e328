-- Reserves every free address near LuaJIT's own code, so that no machine code can be placed.
local ffi = require("ffi")
ffi.cdef([[
   long mmap(uintptr_t address, size_t size, int protection, int flags, int file, long offset);
   void luaJIT_setmode(void);
]])

local PAGE, REACH, ONLY_IF_FREE = 4096, 2 ^ 31, 0x104022

local function reserve(start, size)
   if ffi.C.mmap(start, size, 0, ONLY_IF_FREE, -1, 0) == -1 and size > PAGE then
      reserve(start, size / 2)
      reserve(start + size / 2, size / 2)
   end
end

jit.off()
jit.flush()
local vm = tonumber(ffi.cast("uintptr_t", ffi.C.luaJIT_setmode))
reserve(vm - vm % PAGE - REACH, 2 * REACH)
jit.on()

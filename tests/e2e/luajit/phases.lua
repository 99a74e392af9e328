-- Runs its phases in turn until a file "stop" appears, and prints the CPU time of each as JSON.
local ffi = require("ffi")
ffi.cdef([[
   typedef struct { long seconds, nanoseconds; } moment;
   int clock_gettime(int clock, moment *now);
]])

local text, heap, phases = ("word "):rep(4000), {}, {}
for i = 1, 20000 do
   heap[i] = { i }
end

function phases.compiled() -- compiled
   local x = 1
   for i = 1, 400000 do
      x = x * 0.5 + i / (x + 1)
   end
   return x
end

function phases.interpreted() -- interpreted
   local x = 1
   for i = 1, 200000 do
      x = x * 0.5 + i
   end
   return x
end
jit.off(phases.interpreted)

function phases.helper()
   for _ = 1, 4 do
      text:gsub("%a+%d", "") -- helper
   end
end

function phases.collecting()
   for _ = 1, 6 do
      collectgarbage()
   end
   return heap
end

local THREAD_CLOCK, moment = 3, ffi.new("moment")
local function now()
   ffi.C.clock_gettime(THREAD_CLOCK, moment)
   return tonumber(moment.seconds * 1e9 + moment.nanoseconds)
end

local spent = {}
print("ready")
io.flush()
while not os.remove("stop") do
   for name, phase in pairs(phases) do
      local began = now()
      phase()
      spent[name] = (spent[name] or 0) + now() - began
   end
end
print(('{"compiled": %d, "interpreted": %d, "helper": %d, "collecting": %d}'):format(
   spent.compiled, spent.interpreted, spent.helper, spent.collecting))

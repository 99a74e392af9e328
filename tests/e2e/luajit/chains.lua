-- luajit chains.lua SCENE
-- Each scene prints a line, and then runs for ever under a known chain of calls.
local ffi = require("ffi")
ffi.cdef([[
   void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
   int usleep(unsigned);
   int clock_gettime(int, long *);
]])
local scenes, sink = {}, { 0 }

local function ready()
   print()
   io.flush()
end

local function spin()
   ready()
   local x = 0
   while x >= 0 do x = x * 0.5 + 1 end -- spin
end

-- Every kind of frame lies under the loop.
local Account = {}
function Account:settle()
   spin() -- settle
   return self
end
local function variadic(...)
   Account.settle(...) -- variadic
   return ...
end
local lookup = setmetatable({}, {
   __index = function(_, key)
      pcall(variadic, key, 2, 3) -- index
   end,
})
local function compare()
   sink[1] = lookup.missing -- compare
end
local function sorter()
   table.sort({ 1, 2 }, compare) -- sorter
end
local function callback()
   coroutine.resume(coroutine.create(sorter)) -- callback
   return 0
end
local function worker()
   ffi.C.qsort(ffi.new("int[2]"), 2, 4, callback) -- worker
   return sink
end
function scenes.kinds()
   coroutine.wrap(worker)() -- kinds
end

local function descend(levels)
   if levels == 0 then
      spin()
   end
   descend(levels - 1)
end
function scenes.deep()
   descend(900)
end
function scenes.too_deep()
   descend(5000)
end

-- These calls are so short that most samples fall where one begins or ends.
local function leaf(a, b)
   return b, a
end
local function spread(...)
   sink[1] = leaf(...)
end
local function guarded(n)
   pcall(spread, n, 1)
end
local function countdown(n)
   if n > 0 then
      countdown(n - 1)
   else
      guarded(math.abs(n))
   end
end
function scenes.brief()
   ready()
   while true do
      countdown(2)
   end
end

local function store(i)
   if i < 0 then return end
   sink[1] = math.sqrt(i) / (sink[1] + 1)
   if sink[1] < 0 then return end
   sink[1] = math.sqrt(sink[1] + 2) / i
   if sink[1] < 0 then return end
end
local function record(i)
   store(i) -- record
   sink[2] = i
end
function scenes.inlined()
   ready()
   for i = 1, math.huge do
      record(i) -- inlined
   end
end

local words = {}
for i = 1, 500 do
   words[i] = "word"
end
function scenes.builtin()
   ready()
   for i = 1, math.huge do
      local separator = words[i % 500 + 1]
      sink[1] = table.concat(words, separator) -- builtin
   end
end

function scenes.random()
   ready()
   while true do
      sink[1] = math.random() -- random
   end
end

-- One helper has three callers, whose turns last a few microseconds.
local function helper(turns)
   local x = sink[1]
   for _ = 1, turns do x = x * 0.5 + 1 end
   sink[1] = x
end
local function once()
   helper(2000)
end
local function twice()
   helper(2000)
   helper(2000)
end
local function between()
   for _ = 1, 3 do
      helper(500)
      for _ = 1, 2000 do sink[1] = sink[1] * 0.5 + 1 end
   end
end
local timespec = ffi.new("long[2]")
local function now()
   ffi.C.clock_gettime(1, timespec)
   return tonumber(timespec[0] * 1000000000 + timespec[1])
end
-- It prints the callers' clocks, without those rounds in which it had lost the CPU for long.
function scenes.shared()
   local a, b, c = 0, 0, 0
   for round = 0, math.huge do
      local began = now()
      once()
      local first = now()
      twice()
      local second = now()
      between()
      local ended = now()
      if ended - began < 5e5 then
         a, b, c = a + first - began, b + second - first, c + ended - second
      end
      if round % 5000 == 0 then
         print(a, b, c)
         io.flush()
      end
   end
end

local function one_line(x)
   for i = 1, 1e4 do
      local copy = x
      x = math.sqrt(copy + i) / 3 -- one line
   end
   return x
end
local function two_lines(x)
   for i = 1, 1e4 do -- two lines
      local cheap = x + i
      x = math.sqrt(cheap) / 3
   end
   return x
end
local function branch(x)
   for i = 1, 1e4 do
      if i > 0 and x > 0 then
         x = math.sqrt(x + i) / 3 -- taken
      else
         x = x - 1 -- not taken
      end
   end
   return x
end
function scenes.lines()
   ready()
   while true do
      branch(two_lines(one_line(1)))
   end
end

local function pause(how)
   ready()
   how()
end
local function read_pipe()
   io.popen("sleep 60"):read()
end
local function run_child()
   os.execute("sleep 60")
end
local function nap()
   for i = 1, math.huge do
      ffi.C.usleep(i > 200 and 6e7 or 0)
   end
end
function scenes.reading()
   coroutine.wrap(pause)(read_pipe)
end
function scenes.executing()
   pause(run_child)
end
function scenes.sleeping()
   pause(nap)
end

scenes[arg[1]]() -- main

-- luajit storm.lua EXITS
-- The loop's trace has `step` inlined, but no side trace may start there any more.
local function step(sum, i)
   if i > 0 then
      return sum + 1 -- the exit
   end
   return sum
end

local function loop(first, last)
   local sum = 0
   for i = first, last do
      sum = step(sum, i)
   end
   return sum
end

loop(-1000, 0)
jit.off(step)
assert(loop(1, tonumber(arg[1])) == tonumber(arg[1]))

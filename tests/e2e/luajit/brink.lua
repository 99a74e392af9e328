-- luajit brink.lua compiled|interpreted|coroutine
-- Runs a hot loop at each of the last depths that a stack can hold, and then one at the top.
local function spin()
   local sum = 0
   for i = 1, 100 do
      sum = sum + (i % 5 == 0 and 1 or 2)
   end
   return sum
end

local function descend(levels)
   if levels == 0 then
      return spin() + 0
   end
   return descend(levels - 1) + 0
end
if arg[1] == "interpreted" then
   jit.off(descend)
end

local function fits(levels)
   if arg[1] == "coroutine" then
      return coroutine.resume(coroutine.create(descend), levels)
   end
   return pcall(descend, levels)
end

local levels, step = 0, 2 ^ 16
while step >= 1 do
   levels, step = fits(levels + step) and levels + step or levels, step / 2
end
for less = 0, 20 do
   jit.flush(spin)
   fits(levels - less)
end
print(math.floor(levels / 100))

collectgarbage()
collectgarbage()
for _ = 1, 100 do end -- afterwards

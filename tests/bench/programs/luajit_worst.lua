-- luajit luajit_worst.lua KIND
-- Each kind does little but set off one of the things that jittop's module listens to.
local kinds, kept = {}, {}

function kinds.chunks()
   for i = 1, 60000 do
      loadstring(("local x = 1 for turn = 1, 80 do x = x + turn * %d end return x"):format(i))()
   end
end

function kinds.aborts()
   for i = 1, 25000 do
      -- Old chunks stay for a while, since one at the same address would inherit its penalty.
      kept[i % 200] = loadstring("for _ = 1, 400 do local _ = function() end end", "=closures")
      kept[i % 200]()
   end
end

function kinds.flushes()
   for _ = 1, 2e6 do
      jit.flush()
   end
end

function kinds.allocations()
   for _ = 1, 1e7 do
      kept[1] = {}
   end
   return kept
end

local function sign(number)
   if number > 0 then
      return 1
   end
   return -1
end
local function add_signs(first, last)
   local sum = 0
   for i = first, last do
      sum = sum + sign(i)
   end
   return sum
end
function kinds.exits()
   add_signs(-1000, 0)
   jit.off(sign)
   add_signs(1, 8e6)
end

kinds[arg[1]]()

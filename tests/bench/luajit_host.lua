-- For each line of input it does the same work, half of it compiled, and prints its CPU time.
local function add_up(count)
   local sum = 0
   for i = 1, count do
      sum = sum * 0.5 + i
   end
   return sum
end

local function interpreted(count)
   for i = 1, count do
      count = math.max(i, count)
   end
end
jit.off(interpreted)

repeat
   local began = os.clock()
   add_up(2e7)
   interpreted(4e6)
   print(os.clock() - began)
   io.flush()
until not io.read()

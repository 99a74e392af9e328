local function apply(action, value)
   return action(value)
end

local sum = 0
for i = 1, 300000 do -- the loop
   sum = apply(function(value) return value + i end, sum) -- the closure
end
print(sum)

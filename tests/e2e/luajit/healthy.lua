-- Warms up on a mix of work, and then runs steadily with a very busy garbage collector.
local function sieve(limit)
   local composite, primes = {}, {}
   for i = 2, limit do
      if not composite[i] then
         primes[#primes + 1] = i
         for multiple = i * i, limit, i do
            composite[multiple] = true
         end
      end
   end
   return primes
end

local function fibonacci(n)
   return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

for _ = 1, 100 do
   local primes = sieve(10000)
   table.sort(primes, function(a, b) return a > b end)
   assert(#table.concat(primes, " "):gsub("%d+", "") == 1228 and fibonacci(20) == 6765)
end

collectgarbage("setpause", 100)
collectgarbage("setstepmul", 100000)
local last
for i = 1, 52000 do
   last = { i }
end
assert(last)

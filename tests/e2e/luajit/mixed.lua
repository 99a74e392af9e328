-- Makes every kind of trace, with exits inside an inlined function, aborts and a fallback.
local function classify(number)
   if number % 7 == 0 then
      return { number }
   elseif number % 11 == 0 then
      return tostring(number)
   end
   return number
end

local tables = 0
for i = 1, 5000 do
   if type(classify(i)) == "table" then
      tables = tables + 1
   end
end

for _ = 1, 500 do
   os.time() -- a C function, which needs a stitch
end

local function capture(value)
   return function() return value end
end

local keep
for i = 1, 5000 do
   if i > 1000 and i % 3 == 0 then
      keep = capture(i) -- falls back
   end
end

local squares, sum = {}, 0
for i = 1, 20 do
   squares["key" .. i] = i * i
end
for _ = 1, 300 do
   for _, square in pairs(squares) do
      sum = sum + square
   end
end

assert(tables == 714 and keep() == 4998 and sum == 861000)

-- luajit troubles.lua KIND slow|cured [ROUNDS TO WARM UP]
-- Each kind is one way for LuaJIT to be slow. The line at fault ends in the kind's name.
local ffi = require("ffi")
ffi.cdef([[
   typedef struct { int quotient, remainder; } division;
   division div(int, int);
   void qsort(void *, size_t, size_t, int (*)(const int *, const int *));
]])

local COUNT = 2000
local slow, cured, numbers, words, records = {}, {}, {}, {}, {}
for i = 1, COUNT do
   numbers[i], words[i], records[i] = i * 7919 % 1009, "key " .. i, {}
end

local function add_up()
   local sum = 0
   for i = 1, COUNT do
      sum = sum + numbers[i] * 2
   end
   return sum
end

local function adder(amount)
   return function(value) return value + amount end -- closure
end
function slow.closure()
   local sum = 0
   for i = 1, COUNT do
      sum = adder(i)(sum)
   end
end
cured.closure = add_up

-- No loop is hot here: the caller is excluded, as a dispatcher in C would be.
local function multiplier(factor)
   return function(value) return value * factor end -- maker
end
local function multiply(value, factor)
   return value * factor
end
local function dispatch(handler)
   for i = 1, COUNT do
      handler(i, 2)
   end
end
jit.off(dispatch)
function slow.maker()
   dispatch(multiplier)
end
function cured.maker()
   dispatch(multiply)
end

local function hand_out(from)
   for i = 1, COUNT do
      if i > from then
         records[i].get = function() return numbers end -- branch
      end
   end
end
function slow.branch()
   hand_out(records[1].is_warm and 0 or COUNT)
   records[1].is_warm = true
end
local function get_numbers()
   return numbers
end
function cured.branch()
   for i = 1, COUNT do
      records[i].get = get_numbers
   end
end

local rates = { tax = { high = 1.5, low = 1.1 }, toll = { high = 2.5, low = 1.2 } }
local function rate()
   return (rates.tax.high * rates.tax.low) ^ 0.5 + math.sqrt(rates.toll.high * rates.toll.low)
end
local function bill(kind)
   local sum, tax, toll = 0, rates.tax, rates.toll
   for i = 1, COUNT do
      local fee = math.sqrt(rates.tax.high * tax.low) + math.sqrt(toll.high * toll.low) -- detour
      if kind == "refund" then sum = sum - fee else sum = sum + fee * i end
   end
   return sum
end
local next_kind = "refund"
function slow.detour()
   bill(next_kind)
   next_kind = "charge"
end
function cured.detour()
   local sum, fee = 0, rate()
   for i = 1, COUNT do
      sum = sum + fee * i
   end
   return sum
end

local function clamp_all(...)
   for i = 1, COUNT do
      numbers[i] = math.min(numbers[i], ...) -- vararg
   end
end
function slow.vararg()
   clamp_all(2000, 3000)
end

local function waiting(count)
   return count
end
jit.off(waiting)
local function drain(batches, size)
   local sum = 0
   for _ = 1, batches do
      local left = waiting(size)
      repeat -- short
         sum = sum + numbers[left] * numbers[left] / 3
         left = left - 1
      until left == 0
   end
   return sum
end
local was_idle
function slow.short()
   was_idle = was_idle or drain(300000, 1)
   drain(1, COUNT)
end

function slow.pattern()
   for i = 1, COUNT do
      records[i].is_key = words[i]:find("^key") -- pattern
   end
end
function cured.pattern()
   for i = 1, COUNT do
      records[i].is_key = words[i]:sub(1, 3) == "key"
   end
end

function slow.builtin()
   for i = 1, COUNT do
      records[i].rest = math.fmod(i, 7) -- builtin
   end
end

function slow.struct()
   for i = 1, COUNT do
      records[i].rest = ffi.C.div(i, 7).remainder -- struct
   end
end

local array = ffi.new("int[?]", COUNT, numbers)
local compare = ffi.cast("int (*)(const int *, const int *)", function(a, b) return a[0] - b[0] end)
function slow.callback()
   ffi.C.qsort(array, COUNT, ffi.sizeof("int"), compare) -- callback
end
function cured.callback()
   local ordered = 0
   for i = 1, COUNT - 1 do
      ordered = ordered + math.min(1, math.max(0, array[i] - array[i - 1]))
   end
   return ordered
end

function slow.load()
   for _ = 1, 100 do
      records[1].rule = loadstring("local a, b = ... return a > b and a - b or b - a") -- load
   end
end
local rule = loadstring("local a, b = ... return a > b and a - b or b - a")
function cured.load()
   for i = 1, COUNT do
      records[i].rule = rule
   end
end

local function check(number)
   if number % 2 == 0 then
      error("even") -- error
   end
end
function slow.error()
   for i = 1, COUNT do
      pcall(check, i)
   end
end
local function is_odd(number)
   return number % 2 == 1
end
function cured.error()
   for i = 1, COUNT do
      pcall(is_odd, i)
   end
end

function slow.join()
   local text = ""
   for i = 1, COUNT do
      text = text .. words[i] -- join
   end
   return text
end
function cured.join()
   records[1].text = table.concat(words)
end

function slow.queue()
   for _ = 1, 100 do
      numbers[COUNT] = table.remove(numbers, 1) -- queue
   end
end
local head = 1
function cured.queue()
   for _ = 1, COUNT do
      records[1].next, head = numbers[head], head % COUNT + 1
   end
end

function slow.grow()
   for i = 1, COUNT do local r = {} r.a, r.b, r.c, r.d = 1, 2, 3, 4 records[i] = r end -- grow
end
function cured.grow()
   for i = 1, COUNT do records[i] = { a = 1, b = 2, c = 3, d = 4 } end
end

function slow.garbage()
   for i = 1, COUNT do
      records[i] = { { i }, { i } } -- garbage
   end
end
function cured.garbage()
   for i = 1, COUNT do
      records[i][1] = i
   end
   return records
end

function slow.excluded()
   for i = 1, COUNT do numbers[i] = numbers[i] * 1 end -- excluded
end
jit.off(slow.excluded)
cured.excluded = add_up

local function lookup(i)
   return numbers[i]
end
jit.off(lookup)
local function weigh(get)
   local sum = 0
   for i = 1, COUNT do
      sum = (sum + get(i) * 3 + i * 5 - i / 7 + i * i - i / 3) / 2
   end
   return sum -- leaving
end
function slow.blocked()
   weigh(lookup)
end
function cured.blocked()
   weigh(math.abs)
end

-- No trace ever starts at a function with "...".
local function blend(a, b, ...) -- luacheck: no unused args
   return (a * 3 + b * 5 - a / 7 + b * a - b / 3) * (a * 2 + b * 7 - a / 5 + b * b - b / 9)
end
function slow.cold()
   dispatch(blend)
end
cured.cold = cured.maker

local LOOP = "for _ = 1, 400 do records[1].get = function() end end"
local environment = { records = records }
function slow.reload()
   setfenv(loadstring(LOOP), environment)()
end
cured.reload = add_up

local function step(sum, i)
   if i > 0 then
      return sum + 1
   end
   return sum
end
local function walk(first, last)
   local sum = 0
   for i = first, last do
      sum = step(sum, i)
   end
   return sum
end
function slow.exits()
   walk(-200, 0)
   jit.off(step)
   walk(1, COUNT)
end
function cured.exits()
   walk(-200, COUNT)
end

-- Each of these has the work of its cure, and a setting that slows it.
function slow.off()
   jit.off()
   add_up()
end
function slow.hook()
   debug.sethook(function() end, "l")
   add_up()
end
cured.off, cured.hook, cured.flush = add_up, add_up, add_up

function slow.flush()
   for _ = 1, 20 do
      add_up()
   end
   jit.flush()
end

-- It never ends, since a recording that began in its last turn would be aborted for another reason.
local long_loop = "local t, x = ... for i = 1, 1e15 do "
   .. ("x = t[x % 999 + 1] + i "):rep(1500) .. "end"
long_loop = loadstring(long_loop, "=generated")
function slow.long()
   print("ready")
   io.flush()
   long_loop(numbers, 0)
end

local work = ({ slow = slow, cured = cured })[arg[2]][arg[1]]
local function drive()
   for _ = 1, arg[3] or 1 do
      work()
   end
   print("ready")
   io.flush()
   while true do
      work()
   end
end
jit.off(drive)
drive()

#!/usr/bin/env luajit
-- Spends time in traces, side traces, the interpreter, C functions, a coroutine and the collector.
local function sum(count)
  local total = 0
  for i = 1, count do
    total = total + (i % 7 == 0 and i * 0.5 or i % 3)
  end
  return total
end

local function make_closures(count)
  local last
  for i = 1, count do
    last = function() return i end
  end
  return last()
end

local function edit_texts(count)
  local parts = {}
  for i = 1, count do
    parts[i] = string.format("%d apples", i):gsub("%d", "x")
  end
  table.sort(parts, function(a, b) return #a < #b end)
  return table.concat(parts)
end

local counter = coroutine.wrap(function()
  while true do coroutine.yield(make_closures(2000)) end
end)

for round = 1, math.huge do
  sum(100000)
  edit_texts(500)
  counter()
  pcall(error, { round })
  if round % 20 == 0 then loadstring("for _ = 1, 1e5 do end")() end
  if round == 100 then io.stdout:write("warm\n") io.stdout:flush() end
end

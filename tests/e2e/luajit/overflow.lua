-- Runaway recursion in compiled code, with frames of many sizes.
local RUNAWAYS = {
   "local function f(n) %s return 1 + f(n + 1) end return function() return f(1) end",
   [[local function copy(from) %s
        local to = {}
        for i, value in ipairs(from) do to[i] = type(value) == "table" and copy(value) or value end
        return to
     end
     local cycle = { 1, 2 }
     cycle[3] = cycle
     return function() return copy(cycle) end]],
}

for _, source in ipairs(RUNAWAYS) do
   for locals = 0, 12 do
      local run_away = loadstring(source:format(("local a = 1 "):rep(locals)))()
      assert(select(2, pcall(run_away)):find("stack overflow"))
      assert(select(2, coroutine.resume(coroutine.create(run_away))):find("stack overflow"))
   end
end
print("survived")

-- count(action) runs the action and gives LuaJIT's own account of it, as one line of JSON.
local tracemc = require("jit.util").tracemc

return function(action)
   local counts = { start = 0, stop = 0, abort = 0, flush = 0, bytes = 0, exits = 0 }
   local function on_trace(what, trace)
      counts[what] = counts[what] + 1
      if what == "stop" then
         counts.bytes = counts.bytes + #tracemc(trace)
      end
   end
   local function on_exit()
      counts.exits = counts.exits + 1
   end

   jit.attach(on_trace, "trace")
   jit.attach(on_exit, "texit")
   action()
   jit.off()
   return ('{"start": %d, "stop": %d, "abort": %d, "bytes": %d, "exits": %d}\n'):format(
      counts.start, counts.stop, counts.abort, counts.bytes, counts.exits)
end

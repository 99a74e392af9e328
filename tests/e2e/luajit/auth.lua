-- A module for nginx and Neovim to run, with a loop that LuaJIT cannot compile.
return function(token)
   local digest = 0
   for round = 1, 50000 do
      local function mix(value) return (value * 31 + #token + round) % 65521 end -- the closure
      digest = mix(digest)
   end
   return digest
end

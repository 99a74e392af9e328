# frozen_string_literal: true

# Counts the exceptions from other threads that arrive while a viewer keeps asking for samples.
require 'timeout'

def arrives?(error)
  yield
  false
rescue error
  true
end

def spin(seconds)
  deadline = Time.now + seconds
  nil while Time.now < deadline
end

# The short sleep makes this the last thread to run, which is the one that gets asked.
def doze
  sleep(0.001)
  sleep(5)
end

def raise_while_dozing
  target = Thread.current
  Thread.new { sleep(0.04) && target.raise(IOError) }
  doze
end

puts(5.times.count { arrives?(Timeout::Error) { Timeout.timeout(0.04) { doze } } })
puts(5.times.count { arrives?(IOError) { raise_while_dozing } })
puts(2.times.count { arrives?(Timeout::Error) { Timeout.timeout(0.01) { spin(5) } } })

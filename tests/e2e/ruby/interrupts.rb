# frozen_string_literal: true

# Counts the exceptions from other threads that arrive while a viewer keeps asking for samples.
require 'timeout'

def spin
  deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + 5
  nil while Process.clock_gettime(Process::CLOCK_MONOTONIC) < deadline
end

def arrives?(error)
  yield
  false
rescue error
  true
end

def raise_from_a_thread
  target = Thread.current
  Thread.new { target.raise(IOError) }
  spin
end

# A low priority shortens the time slices, after each of which the other thread can raise.
Thread.current.priority = -3
puts(10.times.count { arrives?(Timeout::Error) { Timeout.timeout(0.001) { spin } } })
puts(10.times.count { arrives?(IOError) { raise_from_a_thread } })

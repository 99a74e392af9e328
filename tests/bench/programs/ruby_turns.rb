# frozen_string_literal: true

# Three callers share one helper in turns of about 5 us, between other work. At each line of input
# it prints the share of each by the program's own clock.
def helper(left) = (left -= 1 while left > 1)
def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

STEPS = defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled? ? 2500 : 250
def first = helper(STEPS)
def second = helper(2 * STEPS)
def third = 4.times { [helper(STEPS / 4), 1.to_s] }

SPENT = { first: 0.0, second: 0.0, third: 0.0 } # rubocop:disable Style/MutableConstant
def turn(name)
  began = now
  send(name)
  took = now - began
  SPENT[name] += took if took < 1e-4 # A longer one was not on the CPU throughout.
end

$stdout.sync = true
Thread.new { puts SPENT.values.map { _1 / SPENT.values.sum }.join(' ') while $stdin.gets }
loop { SPENT.each_key { turn(_1) } }

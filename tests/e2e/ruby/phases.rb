# frozen_string_literal: true

# Runs five phases in turn, and then prints the CPU time of each by its thread's own clock.
require 'json'

def compiled(left = 3000, sum = 0)
  sum += (left -= 1) & 7 while left > 1 # compiled
end

# No JIT compiles the opcode of /o, or anything after it.
def interpreted(left = 10_000, sum = 0)
  pattern = /#{RUBY_PLATFORM}/o
  sum += (left -= 1) & 7 while left > 1 # interpreted
  pattern
end

NUMBERS = Array.new(3000) { (_1 * 7919) % 10_007 }.freeze
def helper
  NUMBERS.sort # helper
end

# Compiled code calls this helper without storing where it is.
TWINS = Array.new(2) { 'x' * 2_000_000 }
def comparing(log = [])
  is_same = TWINS[0] == TWINS[1] # compare
  log.clear
  is_same
end

def collecting = GC.start

def clock = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def timed(phase)
  began = clock
  send(phase) while clock - began < 0.004
  clock - began
end

def compiled_often = 20.times { compiled }

PHASES = %i[compiled_often interpreted helper comparing collecting].freeze
GC.disable
50.times { [compiled, interpreted, comparing] }
$stdout.sync = true
puts
$stdin.gets
clocks = Hash.new(0)
PHASES.each { clocks[_1] += timed(_1) } while clocks.values.sum < 1.2
puts clocks.to_json
exit!

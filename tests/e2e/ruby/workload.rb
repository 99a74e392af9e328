# frozen_string_literal: true

# What the test programs share.

JIT = defined?(RubyVM::ZJIT) && RubyVM::ZJIT.enabled? ? RubyVM::ZJIT : RubyVM::YJIT
SHAPES = Array.new(12) { |sides| Class.new { define_method(:sides) { sides } }.new }.freeze
$stdout.sync = true

def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

# No JIT compiles `once`, the opcode of /o.
def exits_once(text)
  subject = text
  subject.match?(/#{SHAPES.size}/o)
end

def add(left, right) = left + right
def sides(shape) = shape.sides
def answer = 41
def ask = answer

# Exits, slow calls and an invalidation.
def mixed_work
  fib(15)
  2000.times { |i| exits_once('a') || add(i, i < 1000 ? 1 : (2**62) - 1) }
  200.times { SHAPES.each { |shape| add(sides(shape), ask) } }
  Object.class_eval { def answer = 42 }
  ask
end

def stats = JIT.respond_to?(:runtime_stats) ? JIT.runtime_stats : JIT.stats

# Afterwards only the interpreter runs, so the JIT's statistics stay as they were saved.
def save_stats
  GC.disable
  return File.binwrite('stats', Marshal.dump(stats)) unless RUBY_VERSION.match?(/\A3\.[23]\./)

  # Here runtime_stats is a hot loop itself, which would change what it has just counted.
  Process.wait(fork { File.binwrite('stats', Marshal.dump(stats)) })
end

# Ruby compiles no loop that is already running, so this one keeps Ruby awake and the JIT still.
def wait_for_file(name)
  sleep(0.005) until File.exist?(name)
end

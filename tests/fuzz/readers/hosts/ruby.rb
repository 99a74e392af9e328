#!/usr/bin/env ruby
# frozen_string_literal: true

# Spends time in compiled code, the interpreter, blocks, C methods, a fiber, a pattern, UTF-8
# and the collector, while threads wait for a Mutex and a Queue.
# RUBYOPT can ask for another JIT than YJIT.
exec({ 'RUBYOPT' => '--yjit' }, RbConfig.ruby, __FILE__) unless ENV['RUBYOPT']

Point = Struct.new(:across, :down) do
  def distance = Math.sqrt((across * across) + (down * down))
end

def sum(count)
  total = 0
  total += (count -= 1) % 7 while count.positive?
  total
end

def measure(count) = Array.new(count) { |i| Point.new(i, i * 0.5) }.sum(&:distance)

def edit_texts(count) = Array.new(count) { |i| "#{i} apples".gsub(/\d/, 'x') }.sort.join

def fail_once
  raise ArgumentError
rescue ArgumentError
  nil
end

TEXT = "é#{'x' * 20_000}".freeze
def search = TEXT[19_000, 2] == TEXT[/x+\z/]

lock = Mutex.new.lock
Thread.new { lock.lock }.name = 'locked out'
Thread.new { Queue.new.pop }
sums = Fiber.new { loop { Fiber.yield(sum(5000)) } }
(1..).each do |round|
  sums.resume
  measure(500)
  edit_texts(100)
  search
  50.times { fail_once }
  Object.class_eval('def fresh = 1.upto(2000) { _1 }', __FILE__, __LINE__) && fresh
  $stdout.syswrite("warm\n") if round == 100
end

# frozen_string_literal: true

# Runs many methods, and at a line of input frees them and runs as many others of the same size.
def generation(name)
  holder = Class.new
  100.times { holder.class_eval(<<~RUBY, "#{name}.rb", 1) } # rubocop:disable Style
    def #{name}#{_1}(left = 500) = (left -= 1 while left > 1)
  RUBY
  [holder.new, holder.instance_methods(false)]
end

def input? = $stdin.read_nonblock(1, exception: false) == "\n"

def run_until_input(object, names)
  puts
  20.times { names.each { object.send(_1) } } until input?
end

$stdout.sync = true
Thread.new { run_until_input(*generation('older')) }.join
3.times { GC.start }
run_until_input(*generation('newer'))

# frozen_string_literal: true

# Each line of input, such as slow_eval or cured_eval, names what runs until the next SIGUSR1. An
# argument does so at once. Each kind of trouble has a line that is marked as the one to change.
require 'ostruct'

# rubocop:disable Naming/MethodParameterName, Style/CommentedKeyword, Style/GlobalVars, Style/OpenStructUse
def count_to(last, sum = 0, i = 0)
  sum += (i += 1) & 3 while i < last
  sum
end

def slow_long(i = 0)
  i = (i + 1) & 0xffff until $is_over # long
end

def cured_long = count_to(500)

def slow_opcode(i = 0)
  digits = /#{RUBY_PLATFORM}/o # opcode
  i += 1 while i < 3000 # opcode
  digits
end

DIGITS = /#{RUBY_PLATFORM}/
def cured_opcode = count_to(3000) && DIGITS

def overflow(big, i = 0)
  big += 1
  i += 1 while i < 3000 # overflow
  big
end

def slow_overflow = overflow((2**62) - 1)
def cured_overflow = overflow(2**61)

STEP = 1
def stride(i = 0)
  i += STEP while i < 5000 # constant
end

def set_again = Object.const_set(:STEP, Object.send(:remove_const, :STEP)) # constant
def slow_constant = set_again && stride
def cured_constant = stride

Point = Struct.new(:left, :top)
def slow_struct = OpenStruct.new(left: 1, top: 2).left # struct
def cured_struct = Point.new(1, 2).left + count_to(400)

Loud = Module.new { def shout = 1 }
Speaker = Class.new { include Loud }
def slow_extend = Object.new.extend(Loud) # extend
def cured_extend = Speaker.new.shout + count_to(400)

def slow_eval = eval('count_to(3) + [1, 2].sum', binding, __FILE__, __LINE__) # eval
def cured_eval = count_to(400) + [1, 2].sum

def slow_raise
  raise ArgumentError, 'no number' # raise
rescue ArgumentError
  nil
end

def cured_raise = count_to(400)

def slow_regexp = 'a-b'.match?(Regexp.new('(a|b)+-[a-f]{1,3}'.dup)) # regexp
def cured_regexp = 'a-b'.match?(DIGITS)

def areas(shapes, sum = 0, i = -1)
  sum += shapes[i].area while (i += 1) < shapes.size # classes
  sum
end

KINDS = Array.new(40) { Class.new { def area = 1 }.new } * 10
ALIKE = [KINDS.first] * 400
def slow_classes = areas(KINDS)
def cured_classes = areas(ALIKE)

# Its instance variables come in the order of `names`.
class Record
  def initialize(names) = [*names, :@size].each { instance_variable_set(_1, 1) }
  def area = @size + @size + @size + @size + @size + @size # shapes
end

def total_area(records, i = -1) = (records[i].area while (i += 1) < records.size)

VARIED = Array.new(400) { Record.new([:"@field#{_1}"]) }
UNIFORM = [VARIED.first] * 400
def slow_shapes = total_area(VARIED)
def cured_shapes = total_area(UNIFORM)

ACCENTED = "é#{'x' * 50_000}".freeze
def slow_text = ACCENTED[49_000, 3] # text
def cured_text = ACCENTED.byteslice(49_000, 3) && count_to(400)

def slow_garbage = count_to(100) && GC.start # garbage
def cured_garbage = count_to(100)

def run(name)
  singleton_class.class_eval(<<~RUBY, __FILE__, __LINE__ + 1)
    def rounds = 100.times { #{name} } # def rounds = 100.times { slow_eval }
  RUBY
  $is_over = false
  GC.start # What the previous trouble left behind would be collected in this one's time.
  puts
  rounds until $is_over
end

$stdout.sync = true
trap(:USR1) { $is_over = true }
ARGV.empty? ? puts : run(ARGV[0])
$stdin.each_line(chomp: true) { run(_1) }
# rubocop:enable Naming/MethodParameterName, Style/CommentedKeyword, Style/GlobalVars, Style/OpenStructUse

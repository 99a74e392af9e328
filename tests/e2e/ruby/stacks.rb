# frozen_string_literal: true

# Runs the scene that each line of input names, until the next SIGUSR1. Each is warmed up first.
# A comment at the end of a line is the name by which the tests know it.
require 'rbconfig'

# rubocop:disable Style/CommentedKeyword, Style/GlobalVars, Style/Documentation
def spin(left = 20_000)
  left -= 1 while left > 1 # spin
end

def stay
  (yield or true) until $is_over # stay
  yield # stay
end

def hold = stay { spin } # hold

module Billing
  module Taxes
    def tax = hold # tax
  end

  class Cart
    include Taxes

    def self.checkout = new.total # checkout

    def total
      [1].cycle(1) do # outer
        [1].zip([2]) { tax } # inner
      end
    end
  end
end

def classes = Billing::Cart.checkout # classes

def fiber = Fiber.new { hold }.resume # fiber

def enumerator = Enumerator.new { |out| out << hold }.next # enumerator

def evaluated = binding.eval('hold', __FILE__, __LINE__) # evaluated

def thread
  Thread.new do
    Thread.current.name = 'a name of more than fifteen bytes'
    hold # thread
  end.join
end

# No JIT compiles the opcode of /o, so the rest of this method is interpreted.
def leaving = /#{RUBY_PLATFORM}/o && [1].cycle(1) { hold }
def tiers = [1].cycle(1) { leaving }

def descend(left) = left.zero? ? hold : [1].cycle(1) { descend(left - 1) }
def left_early = /#{RUBY_PLATFORM}/o && [1].cycle(1) { descend(40) }
def deep_tiers = [1].cycle(1) { left_early }

# Moving a value between variables needs neither a call nor a check.
Object.class_eval(<<~RUBY, __FILE__, __LINE__ + 1) # rubocop:disable Style
  def mask(left = 2000, bits = 0)
    while (left -= 1) > 0 # cheap
      #{'bits = left; left = bits; ' * 400}
      bits += 1 # cheap
    end
  end
RUBY
def unchecked = stay { mask }

TREE = 200.times.inject([]) { |inner, _| [inner] }
def native = stay { Marshal.dump(TREE) } # native

WORDS = ('word ' * 2000).freeze
def pattern = stay { WORDS.match?(/\A(?:\w+ )*\z/) } # pattern

SLASHED = /\A(?:\w+[\/ ])*\z/ # rubocop:disable Style
def constant = stay { WORDS.match?(SLASHED) } # constant

SECRET = Process.pid
BUILT = Regexp.new("\\A(?:\\w+ |#{SECRET})*\\z")
def built = stay { WORDS.match?(BUILT) } # built

INTERPOLATED = /\A(?:\w+ |#{SECRET})*\z/
def interpolated = stay { WORDS.match?(INTERPOLATED) } # interpolated

TWINS = Array.new(2) { 'x' * 400_000 }
def compare(left, right, log)
  is_same = left == right # compare
  log.clear
  is_same
end

def helper = stay { compare(*TWINS, []) }

LIBRARIES = { in_gem: '/srv/app/vendor/bundle/ruby/3.3.0/gems/net-http-0.4.1/lib/net/http.rb',
              in_git: '/srv/ruby/3.3.0/bundler/gems/rails-0123456789ab/lib/rails.rb',
              in_own_gems: '/srv/app/gems/billing/lib/billing.rb',
              in_own_vendor: '/srv/app/controllers/vendor/orders.rb',
              in_command: "#{Dir.pwd}/bundle/bin/rake",
              in_library: "<internal:#{RbConfig::CONFIG['rubylibdir']}/rubygems/kernel_require.rb>",
              "long_#{'name' * 2000}": '/srv/app/long.rb' }.freeze
[:packages, *LIBRARIES.keys, :hold].each_cons(2) do |name, callee|
  Object.class_eval("def #{name} = #{callee}", LIBRARIES.fetch(name, __FILE__), 7) # rubocop:disable Style
end

# Each turn takes a few microseconds, so a stack that was read late would mix the two sides.
def left_leaf(left = 300) = (left -= 1 while left > 1)
def right_leaf(left = 300) = (left -= 1 while left > 1)
def through(side) = side ? left_leaf : right_leaf
def left_caller = through(true)
def right_caller = through(false)
def turns = stay { [left_caller, right_caller] }

# YJIT leaves the program counter of a leaf's frame as the last frame in its place had it, and that
# of a C method has none. Until the leaf is compiled, it is too brief for a sample.
def late_leaf(left) = (left -= 1 while left > 1)
def after_c_method = stay { TREE.include?(0) || late_leaf($is_over ? 3 : 20_000) }

$stdout.sync = true
trap(:USR1) { $is_over = true }
$is_over = true
puts
while (scene = $stdin.gets&.chomp)
  40.times { send(scene) }
  $is_over = false
  puts
  send(scene) # main
end
# rubocop:enable Style/CommentedKeyword, Style/GlobalVars, Style/Documentation

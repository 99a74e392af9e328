# frozen_string_literal: true

require_relative 'switch'

# Shows YJIT or ZJIT in jittop. Requiring it is all there is to do, so it has no public method.
module Jittop
  # CMake puts the extension beside jittop.rb, and RubyGems somewhere on the load path.
  beside = File.expand_path('../jittop_ruby.so', __dir__)
  require File.exist?(beside) ? beside : 'jittop_ruby.so'

  # The method of each JIT that gives its statistics.
  JITS = { YJIT: :runtime_stats, ZJIT: :stats }.freeze

  # Its finalizer is the last Ruby code to run. An at_exit block would come too early for Sinatra
  # and Minitest, which do all their work in one.
  LIFETIME = Object.new

  # A JIT that is turned on later is seen at that call.
  module SeeEnable
    def enable(...) = super.tap { Jittop.send(:look) }
  end

  private_constant(*constants)

  class << self
    private

    def setup
      JITS.each { |name, stats| offer(name, stats) if RubyVM.const_defined?(name, false) }
      canary = RubyVM::InstructionSequence.compile('')
      start(RUBY_VERSION, RubyVM::INSTRUCTION_NAMES, canary, Switch.turn_on)
      ObjectSpace.define_finalizer(LIFETIME, method(:finish))
    end

    def offer(name, stats)
      jit = RubyVM.const_get(name)
      add_jit(name.to_s, jit,
              address(jit, stats, /\A(get_yjit_stats|rb_yjit_get_stats|rb_zjit_stats)\z/),
              address(jit, stats, /\Aobject_shape_count\z/),
              address(jit, :exit_locations, /\Arb_[yz]jit_get_exit_locations\z/))
      jit.singleton_class.prepend(CountThroughReset)
      jit.singleton_class.prepend(SeeEnable) if jit.respond_to?(:enable)
    end

    # Bytecode holds the address of each primitive that it calls, exported or not.
    def address(jit, method, pattern)
      return 0 unless jit.respond_to?(method)

      bytecode = RubyVM::InstructionSequence.of(jit.method(method)).to_a.flatten
      primitive = bytecode.grep(Hash).find { |operand| pattern.match?(operand[:name]) }
      primitive && primitive[:argc] <= 1 ? primitive[:func_ptr] : 0
    end
  end

  setup
end

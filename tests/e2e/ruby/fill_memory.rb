# frozen_string_literal: true

# Makes more hot methods than 1 MB holds, or else METHODS, each called from compiled code.
(defined?(METHODS) ? METHODS : 900).times do |i|
  eval <<~RUBY, binding, __FILE__, __LINE__ + 1 # rubocop:disable Security/Eval
    def inner#{i}(a) = [a + 1, a.to_s, a * 2].size  # def inner7(a) = [a + 1, a.to_s, a * 2].size
    def outer#{i}(a) = a > 34 ? inner#{i}(a) : a    # def outer7(a) = a > 34 ? inner7(a) : a
  RUBY
  70.times { |a| send(:"outer#{i}", a) }
end

# frozen_string_literal: true

# RUBYOPT brings this file into every Ruby, however old, and a Gemfile may bring a second copy.
if RUBY_ENGINE == 'ruby' && RUBY_VERSION.to_f >= 3.1 && !defined?(Jittop)
  begin
    require_relative 'jittop/setup'
  rescue ScriptError, StandardError
    nil # The application runs on unwatched, and `jittop run` says that no agent appeared.
  end
end

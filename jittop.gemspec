# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = 'jittop'
  spec.version = File.read("#{__dir__}/CMakeLists.txt")[/^project\(jittop VERSION (\S+)/, 1]
  spec.summary = 'Shows YJIT and ZJIT live in jittop, the top for JITs'
  spec.authors = ['The jittop authors']
  spec.license = 'MIT'
  spec.required_ruby_version = '>= 3.1'
  spec.requirements = ['Linux, a C compiler, pkg-config, libuv and msgpack-c']
  spec.metadata['rubygems_mfa_required'] = 'true'

  # The gem carries the agent, so a server needs no other part of jittop.
  spec.files = Dir.glob(['LICENSE', 'CMakeLists.txt', 'docs/ruby.md',
                         '{proto,agent,agent/{include,registry,server}}/*.[ch]',
                         'agent/adapters/{common,ruby/{inside,tables}}/*.[ch]',
                         'agent/adapters/ruby/**/*.rb'], base: __dir__)
  spec.require_paths = ['agent/adapters/ruby']
  spec.extensions = ['agent/adapters/ruby/gem/extconf.rb']
end

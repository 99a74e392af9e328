# frozen_string_literal: true

# Builds the adapter with the agent inside. It leaves mkmf out, which would insist on Ruby's headers
# and on the very compiler that built Ruby; the adapter needs neither.
require 'open3'

def library_flags(debian_package, *names)
  names.each do |name|
    flags, status = Open3.capture2('pkg-config', '--silence-errors', '--cflags', '--libs', name)
    return flags.strip if status.success?
  end
  abort "jittop: pkg-config cannot find #{names.first}; install it (on Debian: #{debian_package})"
rescue Errno::ENOENT
  abort 'jittop: pkg-config is missing; install it (on Debian: pkgconf)'
end

root = '../../../..'
version = File.read("#{root}/CMakeLists.txt")[/^project\(jittop VERSION (\S+)/, 1]
loader = ['../inside/loader.c', '../../common/loader.c']
adapter = Dir["#{root}/{proto,agent,agent/registry,agent/server}/*.c", '../../common/*.c',
              '../{inside,tables}/*.c'] - loader - ['../inside/boot.c', '../tables/outside.c']
libraries = [library_flags('libuv1-dev', 'libuv >= 1.44'),
             library_flags('libmsgpack-dev', 'msgpack-c', 'msgpack')]

# RubyGems takes the results from sitearchdir, which it sets in RbConfig or, if newer, for make.
File.write('Makefile', <<~MAKE)
  sitearchdir = #{RbConfig::CONFIG['sitearchdir']}
  CFLAGS ?= -O2
  BUILD = $(CC) $(CFLAGS) $(LDFLAGS) -std=gnu11 -D_GNU_SOURCE -fPIC -fvisibility=hidden -shared \\
    -I#{root} -I#{root}/agent/include
  all: jittop_ruby.so jittop_adapter.so
  jittop_ruby.so:
  \t$(BUILD) -o $@ #{loader.join(' ')} -ldl
  jittop_adapter.so:
  \t$(BUILD) -o $@ -DJITTOP_VERSION='"#{version}"' \\
  \t  #{adapter.join(' ')} -pthread #{libraries.join(' ')}
  install: all
  \tcp jittop_ruby.so jittop_adapter.so "$(sitearchdir)"
  clean:
  \trm -f jittop_ruby.so jittop_adapter.so
MAKE

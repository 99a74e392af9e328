# frozen_string_literal: true

# Runs RDoc, and profiles itself as Ruby's profilers do: each SIGPROF charges the CPU time since
# the last one to the innermost frame. It prints the seconds of each "file:line".
require 'json'
require 'rdoc/rdoc'

def clock = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

seconds = Hash.new(0)
last = nil
trap(:PROF) do
  frame = caller_locations(1, 1).first
  seconds["#{frame.path}:#{frame.lineno}"] += clock - last
  last = clock
end

$stdout.sync = true
last = clock
puts
$stdin.gets
RDoc::RDoc.new.document(['--quiet', '--ri', '--output', 'documents',
                         *Dir["#{RbConfig::CONFIG['rubylibdir']}/{optparse,fileutils,uri/*}.rb"]])
trap(:PROF, 'IGNORE')
puts seconds.to_json
exit!

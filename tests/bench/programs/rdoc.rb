# frozen_string_literal: true

# RDoc documents URI: once, and again for each line of input. Each time, it prints the
# CPU seconds of the process and of the agent's threads.
require 'rdoc/rdoc'
require 'tmpdir'

figures = $stdout.dup
figures.sync = true
$stdout.reopen(File::NULL) # RDoc warns there.
loop do
  Dir.mktmpdir do |folder|
    RDoc::RDoc.new.document(['--quiet', '--output', "#{folder}/html",
                             "#{RbConfig::CONFIG['rubylibdir']}/uri"])
  end
  agent = Dir['/proc/self/task/*'].select { File.read("#{_1}/comm").start_with?('jittop') }
  figures.puts [Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID),
                agent.sum { File.read("#{_1}/schedstat").to_i } / 1e9].inspect
  break unless $stdin.gets
end

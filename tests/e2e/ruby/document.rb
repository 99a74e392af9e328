# frozen_string_literal: true

# Runs RDoc over some of the standard library, from a line of input on.
require 'rdoc/rdoc'

$stdout.sync = true
puts
$stdin.gets
files = Dir["#{RbConfig::CONFIG['rubylibdir']}/{optparse,fileutils,uri/*}.rb"]
(1..).each { RDoc::RDoc.new.document(['--quiet', '--ri', '--output', "documents#{_1}", *files]) }

# frozen_string_literal: true

require_relative 'workload'

run(lambda do |request|
  fib(29) if request['PATH_INFO'] == '/slow'
  [200, {}, ["#{Process.pid} #{fib(15)}"]]
end)

# frozen_string_literal: true

require_relative 'workload'

run(->(_request) { [200, {}, ["#{Process.pid} #{fib(15)}"]] })

# frozen_string_literal: true

# Starts a named thread for each way of waiting. At a line of input, two more compete for the GVL.
require 'monitor'
require 'socket'

def start(name, &work)
  thread = Thread.new do
    Thread.current.name = name
    work.call
  end
  Thread.pass until thread.stop? || name.start_with?('busy')
end

def spin(left = 100_000) = (left -= 1 while left > 1)

MUTEX = Mutex.new
MONITOR = Monitor.new
SOCKETS = UNIXSocket.pair
start('holder') { MUTEX.synchronize { MONITOR.synchronize { sleep 1000 } } } # holder
start('mutex') { MUTEX.synchronize { nil } } # mutex
start('monitor') { MONITOR.synchronize { nil } } # monitor
start('queue') { Queue.new.pop } # queue
start('condition') { (own = Mutex.new).synchronize { ConditionVariable.new.wait(own) } } # condition
start('forever') { sleep } # forever
start('socket') { SOCKETS.first.gets } # socket
start('server') { UNIXServer.new('server').accept } # server
start('child') { Process.wait(spawn('sleep', '1000')) } # child
start('fiber') { Fiber.new { sleep 1000 }.resume } # fiber

$stdout.sync = true
puts
$stdin.gets
%w[busy busy].each { start(_1) { loop { spin } } } # busy
sleep

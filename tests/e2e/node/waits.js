// Blocks its main thread in the way that the argument names, beside a worker that waits for a lock,
// a worker that has no work, and a read in libuv's pool. "pipe" is a FIFO that nobody writes to.
// A comment marks each line that waits.
const fs = require("fs");
const { Worker, isMainThread } = require("worker_threads");
const cell = new Int32Array(new SharedArrayBuffer(4));

const ways = {
    child() {
        require("child_process").execSync("exec cat <&3", { stdio: [0, "pipe", 2, 0] }); // child
    },
    io() {
        fs.readSync(fs.openSync("pipe", "r+"), Buffer.alloc(1)); // io
    },
    sleep() {
        Atomics.wait(cell, 0, 0, 1e9); // sleep
    },
    lock() {
        Atomics.wait(cell, 0, 0); // lock
    },
    idle() {},
};

if (isMainThread) {
    fs.read(fs.openSync("pipe", "r+"), () => {});
    new Worker("setInterval(() => {}, 1e9)", { eval: true }).on("online", () =>
        new Worker(__filename).on("message", () => {
            fs.writeSync(1, "ready\n");
            ways[process.argv[2]]();
        }));
} else {
    require("worker_threads").parentPort.postMessage("running");
    ways.lock();
}

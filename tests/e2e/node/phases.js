// Runs a phase in each tier and in a helper, by turns, until it is killed. Every ten rounds it prints
// the nanoseconds of its thread's CPU time that each has taken. It needs --allow-natives-syntax.
const fs = require("fs");

// The kernel brings this figure up to date when a thread asks for its own CPU time.
function threadTime() {
    process.cpuUsage();
    return Number(fs.readFileSync("/proc/thread-self/schedstat", "latin1").split(" ")[0]);
}

function step(hash, i) {
    return (((hash * 31 + i) % 1000003) * 17 + 5) % 999983; // inlined
}

function optimized() {
    let hash = 0;
    for (let i = 0; i < 1000000; i++) hash = step(hash & 0xffff, i & 0xffff);
    return hash;
}

function unoptimized() {
    let hash = 0;
    for (let i = 0; i < 500000; i++) hash = (hash * 31 + i) & 0xffff; // unoptimized
    return hash;
}

// The result is small, since the page faults of a growing heap would be system time.
const text = `[${" ".repeat(300000)}1]`;
function helped() {
    let length = 0;
    for (let i = 0; i < 20; i++) length += JSON.parse(text).length; // helped
    return length;
}

const haystack = "ab".repeat(200000);
function matching() {
    let found = 0;
    for (let i = 0; i < 4; i++) found += /[ab]{1,3}[cd]/.test(haystack); // matching
    return found;
}

// (func (export "spin") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) 1)))))
const { spin } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(
    "0061736d01000000" + "01050160017f00" + "03020100" + "070801047370696e0000" +
    "0a10010e000340200041016b22000d000b0b", "hex"))).exports;
function assembled() {
    spin(10000000); // assembled
}

%NeverOptimizeFunction(unoptimized);
const phases = [optimized, unoptimized, helped, matching, assembled];
for (;;) {
    const spent = Object.fromEntries(phases.map((phase) => [phase.name, 0]));
    for (let round = 0, now = threadTime(); round < 10; round++) {
        for (const phase of phases) {
            const before = now;
            phase();
            now = threadTime();
            spent[phase.name] += now - before;
        }
    }
    fs.writeSync(1, JSON.stringify(spent) + "\n");
}

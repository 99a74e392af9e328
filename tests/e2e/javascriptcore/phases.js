// For the embedder: it times four phases by the thread's CPU clock, and prints their seconds.
// JSC_jitAllowList is to name all of them but `interpreted`.
const text = JSON.stringify(Array.from({ length: 3000 }, (_, index) => `item ${index}`));
const alive = Array.from({ length: 30000 }, (_, index) => ({ index }));

function compiled() {
    let x = 1;
    for (let i = 0; i < 6e6; i++)
        x = (x * 31 + i) & 0xffff;
    return x;
}

function interpreted() {
    let x = 1;
    for (let i = 0; i < 3e5; i++)
        x = (x * 31 + i) & 0xffff;
    return x;
}

function helper() {
    for (let i = 0; i < 60; i++)
        text.lastIndexOf("item x"); // helper
}

function collecting() {
    collect();
}

const seconds = {};
for (let rounds = 0; cpuTime() < 1.5;) {
    for (const phase of [compiled, interpreted, helper, collecting]) {
        const before = cpuTime();
        phase();
        seconds[phase.name] = (seconds[phase.name] ?? 0) + cpuTime() - before;
    }
    if (++rounds === 5)
        print("ready");
}
print(JSON.stringify(seconds));

// Prints what a program can find out about its own start, after one deoptimisation.
const fs = require("fs");
const v8 = require("v8");
const vm = require("vm");

function add(a, b) {
    return a + b;
}

function deoptimize() {
    %PrepareFunctionForOptimization(add);
    add(1, 2);
    %OptimizeFunctionOnNextCall(add);
    add(1, 2);
    return add("a", "b");
}

// With the argument "crowded", every descriptor that jittop had is closed and none is left free.
if (process.argv[2] === "crowded") {
    for (let descriptor = 200; descriptor < 300; descriptor++)
        try { fs.closeSync(descriptor); } catch {}
    fs.openSync(__filename);
    try { for (;;) fs.openSync("/dev/null"); } catch {}
}

// This makes V8 take the hash of its flags anew.
if (process.argv[3] === "late flag") v8.setFlagsFromString("--no-lazy");

const facts = { sum: deoptimize(), tag: v8.cachedDataVersionTag(), options: process.execArgv };
if (process.argv[2] === "cache") {
    const source = "function f() { return 1; }";
    if (!fs.existsSync("cache"))
        fs.writeFileSync("cache", new vm.Script(source).createCachedData());
    const script = new vm.Script(source, { filename: "other", cachedData: fs.readFileSync("cache") });
    facts.isRejected = script.cachedDataRejected;
    facts.descriptor = fs.openSync("cache");
}
fs.writeSync(1, JSON.stringify(facts) + "\n");

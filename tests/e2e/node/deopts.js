// Deoptimises known lines, in the main thread and in as many workers as the argument says.
// With the argument "wait" it first reads a byte. It needs --allow-natives-syntax.
const { Worker, isMainThread } = require("worker_threads");

function optimize(subject, ...usual) {
    %PrepareFunctionForOptimization(subject);
    subject(...usual);
    subject(...usual);
    %OptimizeFunctionOnNextCall(subject);
    subject(...usual);
}

function width(box) {
    return box.width; // shape
}

function doubleWidth(box) {
    return 2 * width(box); // inlined call
}

function element(list, index) {
    return list[index]; // bounds
}

const settings = { rate: 1 };
function change(isWanted) {
    if (isWanted)
        settings.rate = 2;
}

function waiting(isChanging) {
    change(isChanging); // waiting
    return settings.rate;
}

function branches(which, value) { // branches
    if (which === 1) return value + 1;
    if (which === 2) return value * 3;
    if (which === 3) return value - 5;
    return 0;
}

if (process.argv[2] === "wait") {
    require("fs").writeSync(1, "ready\n");
    require("fs").readSync(0, Buffer.alloc(1));
    process.stdin.resume();
}

%PrepareFunctionForOptimization(width);
optimize(doubleWidth, { width: 1 });
doubleWidth({ height: 1, width: 2 });

optimize(element, [1, 2, 3], 1);
element([1, 2, 3], 7);

%NeverOptimizeFunction(change);
optimize(waiting, false);
waiting(true);

for (let which = 0; which < 4; which++)
    optimize(branches, which, 7);

for (let i = 0; isMainThread && i < Number(process.argv[2] ?? 0); i++)
    new Worker(__filename);

// Spins in one optimised function, which inlines another. It needs --allow-natives-syntax
// and --no-use-osr.
function width(box) {
    return box.width; // width
}

function total(boxes) {
    let sum = 0;
    for (let i = 0; i < 100000; i++) sum = (sum + width(boxes[i & 1]) + 123456789) & 0xffff; // total
    return sum;
}

const boxes = [{ width: 1 }, { width: 2 }];
%PrepareFunctionForOptimization(width);
%PrepareFunctionForOptimization(total);
total(boxes);
%OptimizeFunctionOnNextCall(total);
total(boxes);
console.log("ready");
for (;;) total(boxes);

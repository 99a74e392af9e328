// Loses many kinds of bet, in both optimising tiers, inlined and not. Its value is 42.
const ROUNDS = 30000;

function add(a, b) { return a + b; }
function twice(a) { return add(a, a); }
function fourTimes(a) { return twice(twice(a)); }
function width(box) { return box.width; }
function at(list, index) { return list[index]; }
function fail() { throw 1; }
function attempt() { try { fail(); } catch (thrown) { return thrown; } }
function total(list) { let sum = 0; for (const item of list) sum += item; return sum; }

function repeat(work, ...inputs) {
    for (const input of inputs)
        for (let round = 0; round < ROUNDS; round++)
            work(input);
}

repeat(fourTimes, 1, 1, 1, 2 ** 29, 0.5, "text");
repeat(width, { width: 1 }, { height: 1, width: 2 }, { depth: 1, width: 3 });
repeat(index => at([1, 2, 3], index), 0, 7, -1);
repeat(total, [1, 2, 3], [0.5, 1.5], new Set([1]));
repeat(number => number + 2 ** 30, 1, 2 ** 30);
for (let round = 0; round < ROUNDS / 10; round++)
    attempt();

class Shape { area() { return 1; } }
function change(round) { if (round === 4 * ROUNDS) Shape.prototype.area = () => 2; }
function measure(shape) {
    let sum = 0;
    for (let round = 0; round < 5 * ROUNDS; round++) {
        [round].forEach(change);
        sum += shape.area();
    }
    return sum;
}
measure(new Shape());

// With this many locals, a prefix byte before an opcode widens its operands.
const locals = Array.from({ length: 200 }, (_, index) => `local${index} = 1`).join();
for (const step of ["y * 2", "y - 2", "y & 2", "y * 3", "y - 3", "y & 3"])
    repeat(new Function("x", `let ${locals}, y = x.y; return ${step};`), { y: 1 }, { y: "2" });

// Code blocks die here, and new ones take their addresses.
for (let copy = 0; copy < 12; copy++) {
    const operator = "+-*|"[copy % 4];
    repeat(new Function("x", `return x ${operator} ${copy + 2};`), 1, "3");
    globalThis.fullGC?.();
}
42;

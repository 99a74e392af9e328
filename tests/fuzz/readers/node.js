// Work for every tier, for callbacks through native code, for each kind of evidence, and for the
// breakpoint. It needs --allow-natives-syntax.
class Point {
  constructor(x, y) { this.x = x; this.y = y; }
  get length() { return Math.sqrt(this.x * this.x + this.y * this.y); }
}
const shapes = Array.from({ length: 20 }, (_, i) => ({ ['key' + i]: i, size: i }));
const steps = shapes.map((_, i) => new Function('n', `return n + ${i}`));
const table = new Point(1, 2), levels = [0.5, 1.5];
delete table.y;
[].constructor = Array;

const jobs = [
  function sum() { let n = 0; for (let i = 0; i < 1e5; i++) n += new Point(i, 1).length; return n; },
  function lookUp() { let n = 0; for (let i = 0; i < 3e4; i++) n += shapes[i % 20].size; return n; },
  function call() { let n = 0; for (let i = 0; i < 3e4; i++) n = steps[i % 20](n); return n; },
  function search() { let n = 0; for (let i = 0; i < 3e4; i++) n += table.x; return n; },
  function overrun() { let n = 0; for (let i = 0; i < 5e4; i++) n += levels[i & 3] > 1; return n; },
  function copy() { for (let i = 0; i < 100; i++) shapes.slice(); },
  () => JSON.stringify(shapes, () => /(\w+)\s\d/.test('☃ snow'.repeat(500)) || 1),
  () => Array.from({ length: 500 }, (_, i) => `${i} ☃`.replace(/\d+/, 'x')).sort().join(),
  function fail() { for (let i = 0; i < 50; i++) try { throw new Error(i); } catch { } },
  function deoptimize(round) {
    const size = new Function('box', `return box.size + ${round}`);
    %PrepareFunctionForOptimization(size);
    size(shapes[0]);
    %OptimizeFunctionOnNextCall(size);
    return size(shapes[0]) + size(shapes[1]);
  },
];
for (let round = 0; ; round++) {
  for (const job of jobs) job(round);
  if (round === 100) console.log('warm');
}
//# sourceMappingURL=../seeds/node_texts/map

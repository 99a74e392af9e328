// Work for every tier, and for regular expressions, native functions, the parser and the collector.
class Point {
  constructor(x, y) { this.x = x; this.y = y; }
  get length() { return Math.sqrt(this.x * this.x + this.y * this.y); }
}
const shapes = Array.from({ length: 20 }, (_, i) => ({ ['key' + i]: i, size: i }));
const jobs = [
  function sum() { let n = 0; for (let i = 0; i < 1e5; i++) n += new Point(i, 1).length; return n; },
  function lookUp() { let n = 0; for (let i = 0; i < 3e4; i++) n += shapes[i % 20].size; return n; },
  () => Array.from({ length: 500 }, (_, i) => `${i} ☃`.replace(/\d+/, 'x')).sort().join(),
  function fail() { for (let i = 0; i < 50; i++) try { throw new Error(i); } catch { } },
  round => new Function(`let n = ${round}; for (let i = 0; i < 5000; i++) n ^= i; return n;`)(),
];
for (let round = 0; ; round++) {
  for (const job of jobs) job(round);
  if (round === 100) (globalThis.print ?? console.log)('warm');
}
//# sourceMappingURL=../seeds/node_texts/map

// Work for every kind of frame, and for each cause that has evidence.
class Point {
  constructor(x, y) { this.x = x; this.y = y; }
  get length() { return Math.sqrt(this.x * this.x + this.y * this.y); }
}
const shapes = Array.from({ length: 40 }, (_, i) => Object.assign(new Point(i, i), { ['key' + i]: i, size: i }));
const masks = shapes.map((_, i) => 4e9 + i);
const text = 'lorem ipsum ☃ '.repeat(100) + 'price=42';
const jobs = [
  function sum(round) { let n = 0; for (let i = 0; i < 3e4; i++) n += new Point(round % 50 ? i : '1', 1).length; return n; },
  function lookUp() { let n = 0; for (let i = 0; i < 3e4; i++) n += shapes[i % 40].size; return n; },
  function mix() { let n = 0; for (let i = 0; i < 5e4; i++) n ^= masks[i % 40]; return n; },
  function match() { for (let i = 0; i < 20; i++) globalThis.kept = [/(?<=price=)\d+/.exec(text), /(\w+ )+=/.exec(text)]; },
  () => text.split(' ').map(word => word.replace(/m/, 'x')).sort((a, b) => a.length - b.length).join(),
  function list() { for (let i = 0; i < 2000; i++) globalThis.kept = Object.keys(shapes[i % 40]); },
  function fail() { for (let i = 0; i < 50; i++) try { throw new Error(i); } catch { } },
  round => new Function(`let n = ${round}; for (let i = 0; i < 5000; i++) n ^= i; return n;`)(),
];
for (let round = 0; ; round++) {
  for (const job of jobs) job(round);
  if (round === 100) print('warm');
}

// Ways of being slow, each with a twin that follows the advice.
// Usage: jsc troubles.js -- CAUSE [cured]
// It says "ready" once it is warm, and goes on for ever. A comment with the id of a cause marks the
// lines that are at fault.
const logs = ["ada", "bob"].map(user => "GET /index.html 200 ".repeat(20) + `user:${user}`);
const words = Array.from({ length: 64 }, (_, index) => index % 8 ? `word${index}` : `${index}`);
const shapes = Array.from({ length: 4000 }, (_, index) => ({ [`own${index}`]: 0, weight: index }));
const alike = shapes.map(shape => ({ weight: shape.weight }));
const prices = words.map((_, index) => `${index}.25`);
const masks = Array.from({ length: 256 }, (_, index) => (index * 2654435761) >>> 0);

class Item {
    constructor(index) { this.index = index; }
}

function parseOrThrow(word) {
    if (word[0] === "w")
        throw new RangeError("not a number"); // throwing
    return +word;
}

function weigh(items) {
    let sum = 0;
    for (let index = 0; index < 100; index++)
        sum += items[index].weight; // megamorphic-access
    return sum;
}

// The callees come in runs, since a jump that is mispredicted costs at its target.
function apply(steps, value) {
    for (let index = 0; index < 4096; index++)
        value = steps[index >> 6](value); // megamorphic-call
    return value;
}

function mix(table, state) {
    for (let index = 0; index < 100; index++)
        state = table[state & 255] ^ table[index] ^ (state >> 8); // large-integers
    return state;
}

function steps(count) {
    const lines = Array.from({ length: count }, (_, step) => `x = (x * 31 + ${step}) & 0xffff;`);
    writeFile("steps.js", `\n\nfunction stepped(x) {\n${lines.join("\n")}\nreturn x; }`);
    load("steps.js");
    return stepped;
}

// Each of these gives the slow function of one number and the cured one.
const kinds = {
    "regexp-interpreted": () => [
        index => /(?<=user:)\w+/.exec(logs[index & 1])[0], // regexp-interpreted
        index => /user:(\w+)/.exec(logs[index & 1])[1]],
    "regexp-rebuilt": (kept = words.map(word => new RegExp(`${word}: (a|b)+`))) => [
        index => new RegExp(`${index}: (a|b)+`), // regexp-rebuilt
        index => kept[index & 63]],
    throwing: () => [
        index => { try { return parseOrThrow(words[index & 63]); } catch { } }, // throwing
        index => words[index & 63][0] === "w" ? undefined : index],
    "dynamic-scope": () => [
        index => { with (alike[index & 63]) return weight * weight + weight; }, // dynamic-scope
        index => { const { weight } = alike[index & 63]; return weight * weight + weight; }],
    eval: (once = new Function("index", "return index * 2 + 1")) => [
        index => eval(`${index} * 2 + 1`), // eval
        index => once(index)],
    parsing: (source = `function unused(a, b) { ${"if (a) b = [a + 1, {b}];".repeat(200)} }`) => [
        index => loadString(source + index), // parsing
        index => source.length + index],
    "megamorphic-access": () => [() => weigh(shapes), () => weigh(alike)],
    "megamorphic-call": (many = words.map((_, index) => new Function("x", `return x ^ ${index}`)),
                         one = words.map(() => many[1])) => [
        index => apply(many, index), index => apply(one, index)],
    "large-integers": (signed = Int32Array.from(masks)) => [
        index => mix(masks, index), index => mix(signed, index)],
    "slow-property": (mixed = shapes.map((shape, index) => index % 8 ? shape : index)) => [
        index => mixed[index % 4000].weight + mixed[index % 3999].weight, // slow-property
        index => alike[index % 4000].weight],
    "uncached-access": (sparse = Object.assign([], { 1e9: 0 }), map = new Map()) => [
        index => sparse[(index & 1023) * 1e5] = index, // uncached-access
        index => map.set((index & 1023) * 1e5, index)],
    "changing-shapes": (open = {}, map = new Map()) => [
        index => {
            open[words[index & 63]] ??= index;
            delete open[words[(index + 32) & 63]]; // changing-shapes
        },
        index => map.set(words[index & 63], index).delete(words[(index + 32) & 63])],
    "mixed-types": (numbers = prices.map(Number)) => [
        index => prices[index & 63] * prices[index & 31], // mixed-types
        index => numbers[index & 63] * numbers[index & 31]],
    collecting: (kept = new Array(1 << 19).fill(null), numbers = new Int32Array(1 << 19)) => [
        index => kept[(index * 7919) & 0x7ffff] = { index, pair: [{}, {}] }, // collecting
        index => numbers[(index * 7919) & 0x7ffff] = index],
    "slow-prototypes": () => [
        index => new (class { constructor() { this.index = index; } })(), // slow-prototypes
        index => new Item(index).index],
    "slow-definitions": () => [
        index => Object.freeze(Object.defineProperty({}, "index", { value: index })), // slow-definitions
        index => new Item(index).index],
    "slow-arguments": () => [
        index => [...masks, index, ...words], // slow-arguments
        index => masks[index & 255] + words.length],
    "slow-copies": (all = Object.fromEntries(masks.map(mask => [`key${mask}`, 0]))) => [
        index => ({ ...all, index }), // slow-copies
        index => all.index = index],
    "slow-locale": (format = new Intl.NumberFormat("en-GB")) => [
        index => index.toLocaleString("en-GB", { useGrouping: true }), // slow-locale
        index => format.format(index)],
    "slow-strings": (start = logs.join().repeat(20)) => [
        index => (start + index).charCodeAt(index & 255), // slow-strings
        index => start.charCodeAt(index & 255)],
    "slow-enumeration": () => [
        () => { for (const key in words) globalThis.kept = key; }, // slow-enumeration
        () => { for (const word of words) globalThis.kept = word; }],
    proxy: (plain = { a: 1, b: 2 }, seen = new Proxy(plain, { get: Reflect.get })) => [
        index => seen.a + seen.b + seen.a * seen.b + index, // proxy
        index => plain.a + plain.b + plain.a * plain.b + index],
    "too-large": () => [steps(arguments[1] ? 120 : 12000), stepped],
    plain: () => [x => { for (let i = 0; i < 100; i++) x = (x * 31 + i) & 0xffff; }], // plain
};

const work = kinds[arguments[0]]()[arguments[1] ? 1 : 0];
noInline(work);

function round(first, length) {
    for (let index = first; index < first + length; index++)
        work(index);
}

for (let count = 0; ; count++) {
    round(count % 1e6 * 500, arguments[0] === "too-large" && !arguments[1] ? 20 : 500);
    if (count === 3)
        print("ready");
}

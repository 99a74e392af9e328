// Ways of being slow, each with a cure. Usage: jsc troubles.js -- KIND slow|cured
// It says "ready" once it is warm, and goes on for ever. A comment with the name
// of a kind marks the lines that are at fault.
const logs = ["ada", "bob"].map(user => "GET /index.html 200 ".repeat(20) + `user:${user}`);
const words = Array.from({ length: 64 }, (_, index) => index % 8 ? `word${index}` : `${index}`);
const shapes = Array.from({ length: 4000 }, (_, index) => ({ [`own${index}`]: 0, weight: index }));
const alike = shapes.map(shape => ({ weight: shape.weight }));

function parseOrThrow(word) {
    if (word[0] === "w")
        throw new RangeError("not a number"); // exceptions
    return +word;
}

function steps(count) {
    const lines = Array.from({ length: count }, (_, step) => `x = (x * 31 + ${step}) & 0xffff;`);
    writeFile("steps.js", `\n\nfunction stepped(x) {\n${lines.join("\n")}\nreturn x; }`);
    load("steps.js");
    return stepped;
}

// Each of these gives a function of one number to call again and again.
const kinds = {
    regexp: {
        slow: () => index => /(?<=user:)\w+/.exec(logs[index & 1])[0], // regexp
        cured: () => index => /user:(\w+)/.exec(logs[index & 1])[1],
    },
    exceptions: {
        slow: () => index => {
            try { return parseOrThrow(words[index & 63]); } catch { return 0; } // exceptions
        },
        cured: () => index => words[index & 63][0] === "w" ? 0 : +words[index & 63],
    },
    with: {
        slow: () => index => {
            with (alike[index & 63]) { return weight * weight + weight - index; } // with
        },
        cured: () => index => alike[index & 63].weight ** 2 - index,
    },
    eval: {
        slow: () => index => eval(`${index} * 2 + 1`), // eval
        cured: () => index => index * 2 + 1,
    },
    property: {
        slow() {
            const inherited = shapes.map(shape => Object.create(shape));
            return index => {
                if (index % 4 === 0)
                    Object.getPrototypeOf(inherited[0]).extra = index;
                return inherited[index % 4000].weight; // property
            };
        },
        cured: () => index => alike[index % 4000].weight,
    },
    element: {
        slow() {
            const sparse = [];
            sparse[1e9] = 0;
            return index => sparse[(index & 1023) * 1e5] = index; // element
        },
        cured() {
            const sparse = new Map();
            return index => sparse.set((index & 1023) * 1e5, index);
        },
    },
    delete: {
        slow() {
            const open = {};
            return index => {
                open[words[index & 63]] ??= index;
                delete open[words[(index + 32) & 63]]; // delete
            };
        },
        cured() {
            const open = new Map();
            return index => open.set(words[index & 63], index).get(words[(index + 32) & 63]);
        },
    },
    arithmetic: {
        slow() {
            const prices = words.map((_, index) => `${index}.25`);
            return index => prices[index & 63] * prices[index & 31]; // arithmetic
        },
        cured() {
            const prices = words.map((_, index) => Number(`${index}.25`));
            return index => prices[index & 63] * prices[index & 31];
        },
    },
    garbage: {
        slow() {
            const kept = new Array(1 << 19).fill(null);
            return index => kept[(index * 7919) & 0x7ffff] = { index, pair: [{}, {}] }; // garbage
        },
        cured() {
            const kept = new Float64Array(1 << 19);
            return index => kept[(index * 7919) & 0x7ffff] = index;
        },
    },
    classes: {
        slow: () => index => new (class { constructor() { this.index = index; } })(), // classes
        cured() {
            class Numbered { constructor(index) { this.index = index; } }
            return index => new Numbered(index);
        },
    },
    large: {
        slow: () => steps(12000),
        cured: () => steps(20),
    },
};

const [kind, variant] = arguments;
const work = kinds[kind][variant]();
noInline(work);

function round(first) {
    for (let index = first; index < first + 1000; index++)
        work(index);
}

for (let count = 0; ; count++) {
    round(count % 1e6 * 1000);
    if (count === 5)
        print("ready");
}

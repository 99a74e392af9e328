// Ways of being slow. Usage: jsc troubles.js -- KIND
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
    regexp: () => index => /(?<=user:)\w+/.exec(logs[index & 1])[0], // regexp
    exceptions: () => index => {
        try { return parseOrThrow(words[index & 63]); } catch { return 0; } // exceptions
    },
    with: () => index => {
        with (alike[index & 63]) { return weight * weight + weight - index; } // with
    },
    eval: () => index => eval(`${index} * 2 + 1`), // eval
    property() {
        const inherited = shapes.map(shape => Object.create(shape));
        return index => {
            if (index % 4 === 0)
                Object.getPrototypeOf(inherited[0]).extra = index;
            return inherited[index % 4000].weight; // property
        };
    },
    element() {
        const sparse = [];
        sparse[1e9] = 0;
        return index => sparse[(index & 1023) * 1e5] = index; // element
    },
    delete() {
        const open = {};
        return index => {
            open[words[index & 63]] ??= index;
            delete open[words[(index + 32) & 63]]; // delete
        };
    },
    arithmetic() {
        const prices = words.map((_, index) => `${index}.25`);
        return index => prices[index & 63] * prices[index & 31]; // arithmetic
    },
    garbage() {
        const kept = new Array(1 << 19).fill(null);
        return index => kept[(index * 7919) & 0x7ffff] = { index, pair: [{}, {}] }; // garbage
    },
    classes: () => index => new (class { constructor() { this.index = index; } })(), // classes
    copies() {
        const all = Object.fromEntries(shapes.slice(0, 200).map(shape => [`key${shape.weight}`, 0]));
        return index => ({ ...all, index }); // copies
    },
    locale: () => index => index.toLocaleString("en-GB", { useGrouping: true }), // locale
    enumeration: () => () => { for (const key in words) globalThis.kept = key; }, // enumeration
    proxy() {
        const seen = new Proxy({ a: 1, b: 2 }, { get: (target, key) => target[key] });
        return index => seen.a + seen.b + seen.a * seen.b + index; // proxy
    },
    large: () => steps(12000),
    plain: () => x => { for (let i = 0; i < 100; i++) x = (x * 31 + i) & 0xffff; }, // plain

    // This does the work of several of them as their findings advise.
    cured() {
        const open = new Map();
        return index => {
            const word = words[index & 63];
            open.set(word, word[0] === "w" ? alike[index % 4000].weight : +word);
            return /user:(\w+)/.exec(logs[index & 1])[1];
        };
    },
};

const work = kinds[arguments[0]]();
noInline(work);

function round(first) {
    for (let index = first; index < first + 1000; index++)
        work(index);
}

for (let count = 0; ; count++) {
    round(count % 1e6 * 1000);
    if (count === 2)
        print("ready");
}

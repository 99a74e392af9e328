// Calls one builtin after another until it is killed. Each function is named by what it calls.
const numbers = Array.from({ length: 3000 }, (_, i) => (i * 7919) % 3001);
const text = "lorem ipsum ".repeat(4000), json = JSON.stringify(numbers);
const record = Object.fromEntries(numbers.map((number) => [`key${number}`, number]));

const callers = {
    "new Intl.DateTimeFormat"() { return new Intl.DateTimeFormat("de"); },
    "Array.prototype.sort"() { return numbers.slice().sort(); },
    "Array.prototype.join"() { return numbers.join(); },
    "String.prototype.split"() { return text.split(" "); },
    "JSON.parse"() { return JSON.parse(json); },
    "Object.entries"() { return Object.entries(record); },
    "new Set"() { return new Set(numbers); },
    "encodeURIComponent"() { return encodeURIComponent(text); },
    "/(\\w+)\\s+\\d/gi"() { return text.replace(/(\w+)\s+\d/gi, ""); },
};

for (let round = 0; ; round++) {
    for (const caller of Object.values(callers))
        for (const began = performance.now(); performance.now() - began < 2;) globalThis.kept = caller();
    if (round === 1) require("fs").writeSync(1, "ready\n");
}

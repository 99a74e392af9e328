// Matches one pattern after another until it is killed, each from a function of its own.
const say = globalThis.print ?? ((text) => require("fs").writeSync(1, `${text}\n`));
(globalThis.load ?? require)("./constants.js");

const text = "ab ".repeat(300), secret = ["hunter", 2].join("");
const made = new RegExp(`(\\w+\\s)+${secret}`);
const key = `(\\w+ )+${secret}`, keys = { [key]: 1 };
const interned = new RegExp(Object.keys(keys)[0]);
const evaluated = (0, eval)(`/(?:\\w+ )+${secret}/`);

const callers = [
    function here() { return /(\w+[ /])+x/gi.exec(text); },
    function elsewhere() { return globalThis.constant().exec(text); },
    function built() { return made.exec(text); },
    function builtFromAKey() { return interned.exec(text); },
    function builtByEval() { return evaluated.exec(text); },
];
for (let round = 0; ; round++) {
    for (const caller of callers) globalThis.kept = caller();
    if (round === 3) say("ready");
}

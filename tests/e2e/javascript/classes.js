#!/usr/bin/env node
// Spins under one call of each kind of method. Between them is text that looks like brackets.
const say = globalThis.print ?? ((text) => require("fs").writeSync(1, `${text}\n`));
const half = (8) / 2 / 1, quotes = /['"`{(]|[/]\/\{/g; /* { */ // (
if (half) /[)}]/.test(`} ${{ class: `${"}"}` }.class} {`);
let count = 0;
count++ / 2, ["]"][0] / 2, "\"{";

function plain() {
    say("ready");
    for (;;);
}

Legacy.prototype.start = declared;
function Legacy() {}
function declared() {
    ({ loose() { plain(); } }).loose();
}
Legacy.prototype.go = function expressed() {
    this.start();
};

const Größe = class extends ({ base: Legacy }).base {
    wiegen() { this.go(); }
};

var Bundled = class _Bundled {
    static make() { new Größe().wiegen(); }
};

class Cart {
    class = { class: 1 };
    constructor() { this.total(); }
    #secret() { Bundled.make(); }
    total() {
        function nested(cart) { cart.#secret(); }
        nested(this);
    }
}

function outermost() {
    new Cart();
}
outermost();

// Spins for ever under one chain of calls, through every tier, a builtin and native code. It needs
// --allow-natives-syntax. A comment that is a function's name marks its call.
const fs = require("fs");

function leaf(value) {
    return (value * 31) & 0xffff;
}

// Its short calls put many samples into the first and the last instructions of a function.
function spin(isForEver) {
    let hash = 1;
    do hash = calls.leaf(hash & 255) + calls.leaf(1, 2, 3); while (isForEver); // spin
    return hash;
}

function* generator(isForEver) {
    yield spin(isForEver); // generator
}

class Holder {
    constructor(isForEver) {
        this.value = generator(isForEver).next().value; // Holder
    }
}

function callback(isForEver) {
    function toJSON() {
        return new Holder(isForEver); // toJSON
    }
    return JSON.stringify({ toJSON }); // callback
}

function inlined(isForEver) {
    return [isForEver, isForEver].sort(callback).length; // inlined
}

function turboFan(isForEver) {
    return inlined(isForEver) + 1; // turboFan
}

function maglev(isForEver) {
    return calls.turboFan(isForEver) + 1; // maglev
}

function sparkplug(isForEver) {
    return maglev(isForEver) + 1; // sparkplug
}

function optimize(subject, argument, isMaglev) {
    %PrepareFunctionForOptimization(subject);
    subject(argument);
    subject(argument);
    if (isMaglev) %OptimizeMaglevOnNextCall(subject);
    else %OptimizeFunctionOnNextCall(subject);
    subject(argument);
}

// A call whose target has varied is not inlined.
const calls = { leaf, turboFan };
function vary(name, warmUp) {
    const real = calls[name];
    for (let i = 0; i < 5; i++) {
        calls[name] = new Function(`return ${i}`);
        warmUp();
    }
    calls[name] = real;
}

for (const each of [generator, Holder, callback]) %NeverOptimizeFunction(each);
for (const each of [spin, inlined, maglev]) %PrepareFunctionForOptimization(each);
vary("leaf", spin);
vary("turboFan", maglev);
optimize(leaf, 1);
optimize(spin, 0);
optimize(turboFan, 0);
optimize(maglev, 0, parseInt(process.versions.node) >= 24);
%CompileBaseline(sparkplug);

setImmediate(function ignition() {
    fs.writeSync(1, "ready\n");
    sparkplug(1); // ignition
});

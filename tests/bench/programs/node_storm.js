// The worst cases for the adapter: a program that does nothing but what the adapter counts.
// Usage: node --allow-natives-syntax node_storm.js exits|functions|evaluation
function optimize(subject, argument) {
    %PrepareFunctionForOptimization(subject);
    subject(argument);
    %OptimizeFunctionOnNextCall(subject);
    subject(argument);
}

function dive(depth) {
    if (depth === 1) %DeoptimizeFunction(dive);
    return depth > 1 ? dive(depth - 1) + 1 : 0;
}

const storms = {
    exits() {
        for (let round = 0; round < 60; round++) {
            optimize(dive, 0);
            dive(5000);
        }
    },
    functions() {
        for (let serial = 0; serial < 4000; serial++) {
            const size = new Function("box", `return box.size + ${serial}`);
            optimize(size, { size: 1 });
            size({ name: "", size: 2 });
        }
    },
    evaluation() {
        for (let serial = 0; serial < 80000; serial++) new Function("x", `return x + ${serial}`)(1);
    },
};

storms[process.argv[2]]();

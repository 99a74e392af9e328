// Runs after the TypeScript benchmark, so the compiler is warm. Deep within it, this prints the
// VM's own stack trace as JSON and then spins for a while.
function spin() {
    Error.stackTraceLimit = 1000;
    print(JSON.stringify(new Error().stack.split("\n")));
    for (let i = 0, x = 0; i < 1e8; i++) x = (x * 31 + i) & 0xffff;
}
noInline(spin);

ts.transpileModule("function f() { if (a) { for (;;) { g([{ key: () => deepest }]); } } }", {
    transformers: {
        before: [context => function visit(node) {
            if (node.escapedText === "deepest")
                spin();
            return ts.visitEachChild(node, visit, context);
        }],
    },
});

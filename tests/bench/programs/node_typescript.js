// The TypeScript compiler checks and compiles jQuery: once, and again for each line of input.
const { readSync } = require("node:fs");
const ts = require("/usr/share/nodejs/typescript/lib/typescript.js");

const options = { allowJs: true, checkJs: true, outDir: "/nowhere", types: [] };
do {
    const program = ts.createProgram(["/usr/share/javascript/jquery/jquery.js"], options);
    const diagnostics = ts.getPreEmitDiagnostics(program);
    program.emit(undefined, () => {});
    console.log(`${diagnostics.length} diagnostics`);
} while (readSync(0, Buffer.alloc("again\n".length)));

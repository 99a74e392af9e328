// A real program: the TypeScript compiler checks and compiles jQuery, as often as the argument says.
const ts = require("/usr/share/nodejs/typescript/lib/typescript.js");

const options = { allowJs: true, checkJs: true, outDir: "/nowhere", types: [] };
console.log("ready");
for (let round = 0; round < Number(process.argv[2] ?? 1); round++) {
    const program = ts.createProgram(["/usr/share/javascript/jquery/jquery.js"], options);
    ts.getPreEmitDiagnostics(program);
    program.emit(undefined, () => {});
}

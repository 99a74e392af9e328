// The TypeScript compiler checks and compiles jQuery: once, and again for each line of input.
const home = "/usr/share/nodejs/typescript/lib";
load(`${home}/typescript.js`);

let written = 0;
const host = {
    getSourceFile: (path, version) => ts.createSourceFile(path, readFile(path), version),
    getDefaultLibFileName: () => `${home}/lib.es2015.d.ts`,
    getCurrentDirectory: () => "/",
    getCanonicalFileName: path => path,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
    fileExists: () => false,
    readFile,
    writeFile: (path, text) => { written += text.length; },
};
const options = { allowJs: true, checkJs: true, outDir: "/nowhere", types: [] };
do {
    const program = ts.createProgram(["/usr/share/javascript/jquery/jquery.js"], options, host);
    const diagnostics = ts.getPreEmitDiagnostics(program);
    program.emit();
    print(`${diagnostics.length} diagnostics, ${written} characters written`);
} while (readline());

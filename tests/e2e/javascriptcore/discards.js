// Takes a new branch whenever a function has been optimised. After the eighth discard it prints the
// VM's count of them, and goes on for ever.
const cases = Array.from({ length: 64 }, (_, branch) => `case ${branch}: return x.a * ${branch};`);
writeFile("pick.js", `function pick(branch, x) {\nswitch (branch) {\n${cases.join("\n")}\n}}`);
load("pick.js");
noInline(pick);

function call(branch) {
    for (let i = 0; i < 1000; i++)
        pick(branch, { a: i });
}
noInline(call);

for (let branch = 0; ; branch++) {
    while (numberOfDFGCompiles(pick) <= branch)
        call(branch);
    if (branch === 8)
        print(reoptimizationRetryCount(pick));
}

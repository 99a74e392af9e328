// Each argument is a JSON string: the name of a function that exits, by itself and inlined.
for (const [index, literal] of arguments.entries()) {
    const define = body => eval(`({ ${literal}(x) { return ${body}; } })[${literal}]`);
    const callee = define(`x * ${index + 2}`);
    globalThis[`callee${index}`] = callee;
    const caller = define(`callee${index}(x.value)`);
    noInline(caller);
    for (const value of [1, "2"])
        for (let round = 0; round < 20000; round++)
            caller({ value });
}

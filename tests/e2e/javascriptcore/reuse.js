// Runs one short-lived function after another, so that each gets the memory of one before it. Every
// name is used once, for a twentieth of a second. Only those that begin with "sorts" call sort.
const unsorted = Array.from({ length: 500 }, (_, index) => `${index * 7919 % 503}`);

function make(number) {
    const [name, body] = number % 2 ? ["sorts", "unsorted.slice().sort()"]
                                    : ["joins", "unsorted.join()"];
    return (0, eval)(`(function ${name}${number}(until) {
        while (Date.now() < until) globalThis.kept = ${body};
    })`);
}

print("ready");
for (let number = 0; ; number++) {
    make(number)(Date.now() + 50);
    fullGC();
}

// An exit storm: every catch in optimised code is an OSR exit, and the VM never recompiles for it.
function fail() {
    throw 1;
}
noInline(fail);

function attempt() {
    try {
        fail();
    } catch (thrown) {
        return thrown;
    }
}
noInline(attempt);

let caught = 0;
while (caught < 500000)
    caught += attempt();

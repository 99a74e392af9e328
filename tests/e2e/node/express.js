// An Express server, of which one route compiles a schema for each request. A child keeps it busy.
// For each line of its input it prints its thread's CPU time, and how much of that the route took.
const fs = require("fs");
const socketPath = "express.sock";
const clock = fs.openSync("/proc/thread-self/schedstat");
const digits = Buffer.alloc(64);

// The kernel brings this figure up to date when a thread asks for its own CPU time.
function threadTime() {
    process.cpuUsage();
    return parseInt(digits.latin1Slice(0, fs.readSync(clock, digits, 0, digits.length, 0)));
}

function serve() {
    const app = require("express")(), Ajv = require("ajv");
    const schema = { type: "object", properties: { id: { type: "string", maxLength: 8 } } };
    const stock = Array.from({ length: 300 }, (_, id) => ({ id, price: id * 3 }));
    let spent = 0, served = 0;

    function validate(query) {
        return new (Ajv.default ?? Ajv)({ validateSchema: false }).compile(schema)(query); // compile
    }
    app.get("/stock", (request, response) => response.json(stock));
    app.get("/order", function order(request, response) {
        const began = threadTime();
        const isValid = validate(request.query);
        spent += threadTime() - began;
        response.json({ isValid });
        if (++served === 50) console.log("ready");
    });
    app.listen(socketPath, () => require("child_process").fork(__filename, ["client"]));
    process.stdin.on("data", () => console.log(threadTime(), spent));
}

function ask(path) {
    const socket = require("net").connect(socketPath);
    const send = () => socket.write(`GET ${path}?id=7 HTTP/1.1\r\nHost: shop\r\n\r\n`);
    socket.on("connect", send).on("data", send);
}

if (process.argv[2] === "client") ["/stock", "/order"].forEach(ask);
else serve();

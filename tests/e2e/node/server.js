// A healthy HTTP server on a socket in the working folder, which a child keeps busy.
const http = require("http");

const socketPath = "server.sock";
const WARM_UP_REQUESTS = 5000;

function serve() {
    const stock = new Map(Array.from({ length: 100 }, (_, id) => [`${id}`, { id, price: id * 3 }]));
    let served = 0;
    http.createServer((request, response) => {
        const id = new URL(request.url, "http://localhost").searchParams.get("id");
        response.setHeader("Content-Type", "application/json");
        response.end(JSON.stringify({ item: stock.get(id), served }));
        if (++served === WARM_UP_REQUESTS) console.log("ready");
    }).listen(socketPath, () => require("child_process").fork(__filename, ["client"]));
}

function ask() {
    const socket = require("net").connect(socketPath);
    let id = 0;
    const send = () => socket.write(`GET /?id=${id++ % 100} HTTP/1.1\r\nHost: shop\r\n\r\n`);
    socket.on("connect", send).on("data", send);
}

if (process.argv[2] === "client") for (let i = 0; i < 8; i++) ask();
else serve();

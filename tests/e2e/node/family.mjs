// An ES module that runs deopts.js in two workers of a cluster.
import cluster from "node:cluster";

if (cluster.isPrimary) {
    cluster.fork();
    cluster.fork();
} else {
    await import("./deopts.js");
    cluster.worker.disconnect();
}

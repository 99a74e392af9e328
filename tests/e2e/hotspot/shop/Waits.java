package shop;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReentrantLock;

/** Leaves a thread in each kind of wait for good. A comment marks the line of each. */
public class Waits {
    interface Task {
        void run() throws Exception;
    }

    static final Map<String, String> PAGES = new HashMap<>();
    static final ReentrantLock LEDGER = new ReentrantLock();
    static final CountDownLatch HELD = new CountDownLatch(3);

    static void holdMonitor() throws InterruptedException {
        synchronized (PAGES) {
            HELD.countDown();
            Thread.sleep(1_000_000); // holds the monitor
        }
    }

    static void enterMonitor() {
        synchronized (PAGES) { // monitor
            PAGES.clear();
        }
    }

    static synchronized void holdClass() throws InterruptedException {
        HELD.countDown();
        Thread.sleep(1_000_000); // holds the class
    }

    static synchronized void enterClass() {
        PAGES.clear(); // class
        PAGES.clear();
    }

    static void holdLock(Socket silent) throws IOException {
        LEDGER.lock();
        HELD.countDown();
        silent.getInputStream().read(); // holds the lock
    }

    static void takeLock() {
        LEDGER.lock(); // lock
    }

    static void awaitChild() throws Exception {
        new ProcessBuilder("cat").start().waitFor(); // child
    }

    static void awaitResult() throws Exception {
        new CompletableFuture<String>().get(); // result
    }

    static void start(String name, Task task) {
        new Thread(() -> {
            try {
                task.run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }, name).start();
    }

    public static void main(String[] arguments) throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
        Socket silent = new Socket(server.getInetAddress(), server.getLocalPort());
        silent.setSoTimeout(1_000_000);
        Socket accepted = server.accept();
        start("keeper of the page cache \u2713", Waits::holdMonitor);
        start("keeper of the ledger", () -> holdLock(silent));
        start("keeper of the class", Waits::holdClass);
        HELD.await();
        start("visitor", Waits::enterClass);
        for (int i = 0; i < 3; i++)
            start("http-nio-8080-exec-" + i, Waits::enterMonitor);
        start("bookkeeper", Waits::takeLock);
        start("parent", Waits::awaitChild);
        start("collector of results", Waits::awaitResult);
        start("acceptor", server::accept);
        ExecutorService pool = Executors.newFixedThreadPool(2, work -> new Thread(work, "spare"));
        pool.submit(() -> {}).get();
        Console.pause("ready");
        accepted.close();
    }
}

package shop;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;

/** Lets a test pace a program through its standard input and output. */
final class Console {
    private static final BufferedReader INPUT = new BufferedReader(new InputStreamReader(System.in));

    /** Keeps results alive, so that the compiler cannot drop the work. */
    static volatile long result;

    /** Prints a line and waits for one. The program ends with its input. */
    static void pause(String message) {
        System.out.println(message);
        try {
            if (INPUT.readLine() == null)
                System.exit(0);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Repeats the work on a thread of its own until the input ends. */
    static void repeat(Runnable work) {
        Thread worker = new Thread(() -> {
            while (true)
                work.run();
        }, "worker");
        worker.setDaemon(true);
        worker.start();
    }
}

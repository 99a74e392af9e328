package shop;

/**
 * Has methods compiled for one kind of input, and at each step gives them another in a new thread.
 * It is run with -Xbatch, so that each is compiled by the end of its warm-up.
 */
public class Traps {
    static class Late {
        static int value = 3;
    }

    static final int[] TABLE = new int[8];

    static int length(String text) {
        return text.length(); // null
    }

    static int padded(String text) {
        return length(text) + 2; // caller
    }

    static int element(int index) {
        return TABLE[index];
    }

    static int sign(int number) {
        return number < 0 ? Late.value : 1;
    }

    static int cast(Object value) {
        return ((Number) value).intValue();
    }

    static int choose(int key) {
        switch (key) {
            case 1: return 5;
            case 1000: return 6;
            case 1000000: return 7;
            default: return 8 / key;
        }
    }

    /** The test keeps this one from the compilers, so that it traps nowhere itself. */
    static void drive(int rounds, boolean isOdd) {
        for (int i = 0; i < rounds; i++) {
            for (int step = 0; step < 5; step++) {
                try {
                    switch (step) {
                    case 0: Console.result += padded(isOdd && i % 4 == 0 ? null : "text"); break;
                    case 1: Console.result += element(isOdd && i % 100 == 0 ? 9 : 1); break;
                    case 2: Console.result += sign(isOdd ? -i : i); break;
                    case 3: Console.result += cast(isOdd ? (Object) 1.5 : (Object) 1); break;
                    default: Console.result += choose(isOdd && i == 0 ? 0 : 1);
                    }
                } catch (RuntimeException expected) {
                    Console.result++;
                }
            }
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        drive(20_000, false);
        while (true) {
            Console.pause("ready");
            Thread later = new Thread(() -> drive(4000, true));
            later.start();
            later.join();
        }
    }
}

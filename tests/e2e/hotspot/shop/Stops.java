package shop;

/** One thread runs a loop that never looks for a safepoint, so all that need it to stop wait for good. */
public class Stops {
    static int spin(int turns) {
        int state = turns;
        for (int i = 0; i < turns; i++)
            for (int j = 0; j < turns; j++)
                state = state * 31 + (state >>> 7 ^ j);
        return state;
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int i = 0; i < 20_000; i++)
            Console.result = spin(10);
        Thread spinner = new Thread(() -> Console.result = spin(Integer.MAX_VALUE), "spinner");
        spinner.start();
        Console.pause("ready");
        if (arguments[0].equals("safepoint"))
            Thread.getAllStackTraces(); // safepoint
        spinner.getStackTrace(); // handshake
    }
}

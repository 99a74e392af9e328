package shop;

/** Keeps millions of objects alive, and collects at each step. */
public class Pause {
    static Object[] chain;

    public static void main(String[] arguments) {
        for (int i = 0; i < 8_000_000; i++)
            chain = new Object[] {chain};
        while (true) {
            Console.pause("ready");
            System.gc();
        }
    }
}

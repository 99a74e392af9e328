package shop;

import java.util.function.IntUnaryOperator;

/** Has one hot method, each of whose calls C2 leaves in its code for another reason. */
public class Calls {
    static final IntUnaryOperator[] RULES = {n -> n + 1, n -> n + 2, n -> n + 3};
    static final long[] CELLS = new long[8];

    static int barred(int number) {
        return number * 3;
    }

    static int excluded(int number) {
        return number * 5;
    }

    static int recursive(int number) {
        return number <= 0 ? 1 : recursive(number - 1) + 1;
    }

    static int first(int number) { return second(number) + 1; }
    static int second(int number) { return third(number) + 1; }
    static int third(int number) { return fourth(number) + 1; }
    static int fourth(int number) { return nested(number) + 1; }
    static int nested(int number) { return number * 7 + (number >> 3); }

    static long unrolled(long[] cells) {
        long sum = 0;
        for (int i = 1; i < cells.length; i++)
            for (int j = 1; j < cells.length; j++)
                sum += cells[i] / j + cells[j - 1] % i + cells[i * j & 7] / (i + j) + cells[i ^ j] % (i | j);
        return sum;
    }

    static long all(int number) {
        return Troubles.locate(number)[0] + barred(number) + excluded(number) + recursive(6) + first(number)
                + unrolled(CELLS) + RULES[number % 3].applyAsInt(number) + Runtime.getRuntime().maxMemory();
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 30_000; i++)
            unrolled(CELLS);
        for (int i = 0; i < 30_000; i++)
            all(i);
        Console.repeat(() -> Console.result = all(7));
        Console.pause("ready");
    }
}

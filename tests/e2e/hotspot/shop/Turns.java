package shop;

import java.util.Arrays;

/**
 * Three callers take turns of a few microseconds in one helper, and one of them makes several short
 * calls between other work. The helper's work is the same at each step, so it counts each one's steps.
 */
public class Turns {
    static final long[] STEPS = new long[3];

    static long helperApart(long state, int caller, long steps) {
        STEPS[caller] += steps;
        for (long i = 0; i < steps; i++)
            state = state * 6364136223846793005L + (state >>> 33 ^ i);
        return state;
    }

    static long largeApart(long state) {
        return helperApart(state, 0, 4000);
    }

    static long small(long state) {
        return helperApart(state, 1, 1000);
    }

    static long busyInterpreted(long state) {
        for (int i = 0; i < 4; i++) {
            for (int j = 0; j < 20; j++)
                state = state / 3 + j;
            state = helperApart(state, 2, 600);
        }
        return state;
    }

    static void round() {
        Console.result = busyInterpreted(small(largeApart(Console.result)));
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 20_000; i++)
            round();
        Console.repeat(Turns::round);
        Console.pause(Arrays.toString(STEPS));
    }
}

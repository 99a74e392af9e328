package shop;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.zip.Deflater;

/** Takes turns among four methods, and prints the CPU time of each whenever it is asked. */
public class Phases {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final long[] SPENT = new long[4];
    static final byte[] TEXT = new byte[60_000], PACKED = new byte[120_000];
    static final Deflater DEFLATER = new Deflater();

    static long compiled(long state) {
        for (long i = 0; i < 2_000_000; i++)
            state = state * 6364136223846793005L + (state >>> 33 ^ i);
        return state;
    }

    /** The test keeps this one from the compilers. */
    static long interpreted(long state) {
        for (int i = 0; i < 200_000; i++)
            state = state / 3 + i;
        return state;
    }

    static long helper(long state) {
        DEFLATER.reset();
        DEFLATER.setInput(TEXT);
        DEFLATER.finish();
        return state + DEFLATER.deflate(PACKED); // helper
    }

    static long inlined(long state) {
        for (long i = 0; i < 1000; i++)
            state = state * 2862933555777941757L + (state >>> 31 ^ i);
        return state;
    }

    static long caller(long state) {
        for (int i = 0; i < 1000; i++)
            state = inlined(state);
        return state;
    }

    static void round() {
        for (int phase = 0; phase < SPENT.length; phase++) {
            long began = CLOCK.getCurrentThreadCpuTime(), state = Console.result;
            Console.result = phase == 0 ? compiled(state) : phase == 1 ? interpreted(state)
                    : phase == 2 ? helper(state) : caller(state);
            SPENT[phase] += CLOCK.getCurrentThreadCpuTime() - began;
        }
    }

    public static void main(String[] arguments) {
        new java.util.Random(1).nextBytes(TEXT);
        for (int i = 0; i < 12; i++)
            round();
        Console.repeat(Phases::round);
        while (true)
            Console.pause(Arrays.toString(SPENT));
    }
}

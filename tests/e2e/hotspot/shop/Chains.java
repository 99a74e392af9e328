package shop;

import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * Each thread gets to its work by another way, and prints the stack that Java itself has there. It
 * is run with -Xbatch, and methods are kept from the compilers or from inlining by their names.
 */
public class Chains {
    static final StringBuffer TRACES = new StringBuffer();
    static CountDownLatch arrived;
    static volatile boolean isWarm;
    static long turns = 50;

    static long mix(long state, long count) {
        for (long i = 0; i < count; i++) state = state * 6364136223846793005L + (state >>> 33 ^ i); // mix
        return state;
    }

    static long spinApart(long state) {
        return mix(state, turns); // spin
    }

    /** Every chain ends here. It returns at once while the callers are being compiled. */
    static void arriveInterpreted(String name, Runnable work) {
        if (!isWarm)
            return;
        StackTraceElement[] trace = new Throwable().getStackTrace();
        TRACES.append(name + "=" + Arrays.stream(trace).skip(1)
                .map(frame -> frame.getClassName() + "." + frame.getMethodName() + ":" + frame.getLineNumber())
                .collect(Collectors.joining(",")) + " ");
        arrived.countDown();
        while (true)
            work.run();
    }

    static final Runnable SPIN = () -> Console.result = spinApart(Console.result);

    static void inner(String name) {
        arriveInterpreted(name, SPIN);
    }

    static void outerApart(String name) {
        inner(name);
    }

    static void descend(int depth) {
        if (depth == 0)
            arriveInterpreted("deep", SPIN);
        else
            descend(depth - 1);
    }

    /** A virtual thread that has slept gets only its innermost frames back on the stack. */
    static void parkApart(int depth) {
        if (depth == 0) {
            LockSupport.parkNanos(isWarm ? 1_000_000 : 0);
            arriveInterpreted("parked", SPIN);
        } else if (depth % 3 == 0) {
            parkInterpreted(depth - 1, 1, 2, 3, 4, 5, 6, 7);
        } else {
            parkApart(depth - 1);
        }
    }

    static void parkInterpreted(int depth, long a, long b, long c, long d, long e, long f, long g) {
        parkApart(depth);
    }

    static class Initialised {
        static {
            outerApart("callback");
        }
    }

    static void callBack() {
        try {
            Class.forName("shop.Chains$Initialised");
        } catch (ClassNotFoundException error) {
            throw new IllegalStateException(error);
        }
    }

    /** C2 inlines this for as long as no subclass is loaded. */
    static class Base {
        void visit() {
            arriveInterpreted("retired", SPIN);
        }
    }

    static class Derived extends Base {
        @Override
        void visit() {}
    }

    static void retiredApart(Base base) {
        base.visit();
    }

    /** These calls are so brief that most samples are in prologues, epilogues, adapters and stubs. */
    interface Leaf {
        int of(int number);
    }

    static final Leaf[] LEAVES = {
        new Leaf() { public int of(int number) { return number + 1; } },
        new Leaf() { public int of(int number) { return number + 2; } },
        new Leaf() { public int of(int number) { return number + 3; } }};
    static final int[] FROM = new int[200], TO = new int[200];

    static int addApart(int number) {
        return number + 1;
    }

    static int addInterpreted(int number) {
        int first = number, second = 1;
        return addApart(first) + second;
    }

    static int copyApart(int number) {
        System.arraycopy(FROM, 0, TO, 0, 100 + (number & 63));
        return LEAVES[(number & 0xFF) % 3].of(number);
    }

    static void callsApart() {
        int number = 0;
        for (int i = 0; i < 50; i++)
            number = copyApart(addInterpreted(addApart(number)));
        Console.result = number;
    }

    static void warmInterpreted() {
        for (int i = 0; i < 20_000; i++) {
            SPIN.run();
            outerApart("");
            retiredApart(new Base());
            descend(2);
            parkApart(3);
            callsApart();
        }
        turns = 10_000;
        isWarm = true;
    }

    static ThreadFactory factoryFor(String name) throws ReflectiveOperationException {
        if (!name.equals("virtual") && !name.equals("parked"))
            return work -> new Thread(work, name);
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    static void goInterpreted(String name) {
        switch (name) {
        case "deep": descend(400); break;
        case "parked": parkApart(40); break;
        case "callback": callBack(); break;
        case "retired": retiredApart(new Base()); break;
        case "calls": arriveInterpreted(name, Chains::callsApart); break;
        default: outerApart(name);
        }
    }

    public static void main(String[] names) throws Exception {
        warmInterpreted();
        arrived = new CountDownLatch(names.length);
        for (String name : names)
            factoryFor(name).newThread(() -> goInterpreted(name)).start();
        arrived.await();
        Class.forName("shop.Chains$Derived");
        Console.pause(TRACES.toString());
    }
}

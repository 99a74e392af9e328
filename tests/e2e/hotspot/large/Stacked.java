package large;

/** Has an operand on the stack while its loop runs, so that no compiler can enter the loop. */
public class Stacked implements Runnable {
    static volatile long result;

    @Override
    public void run() {
        result = result + switch (hashCode() & 0) {
            case 1 -> 0;
            default -> {
                long sum = 0;
                for (long i = 0; i < Long.MAX_VALUE; i++) sum += i ^ 5;
                yield sum;
            }
        };
    }

    public static class Fixed implements Runnable {
        @Override
        public void run() {
            long sum = 0;
            for (long i = 0; i < Long.MAX_VALUE; i++) sum += i ^ 5;
            result += sum;
        }
    }
}

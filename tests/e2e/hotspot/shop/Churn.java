package shop;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.LongUnaryOperator;

/**
 * Loads and unloads two classes of one size in turn, so that each takes the other's addresses.
 * Only the one called Busy ever does any work. Churn ROUNDS does that ten times at each step.
 */
public class Churn {
    public static class Busy implements LongUnaryOperator {
        @Override
        public long applyAsLong(long rounds) {
            long state = 1;
            for (long i = 0; i < rounds; i++)
                state = state * 6364136223846793005L + (state >>> 33 ^ i);
            return state;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(String text) {
            byte[] bytes = text.getBytes(StandardCharsets.ISO_8859_1);
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static void use(String text, long rounds) throws ReflectiveOperationException {
        Object instance = new Loader().define(text).getConstructor().newInstance();
        Console.result += ((LongUnaryOperator) instance).applyAsLong(rounds);
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Churn.class.getResource("Churn$Busy.class").toURI()));
        String busy = new String(bytes, StandardCharsets.ISO_8859_1);
        String idle = busy.replace("Busy", "Idle");
        while (true) {
            Console.pause("ready");
            for (int i = 0; i < 10; i++) {
                use(busy, Long.parseLong(arguments[0]));
                System.gc();
                use(idle, 0);
                Thread.sleep(30);
                System.gc();
            }
        }
    }
}

package shop;

/** Has one hot method, with an inlined one, guards, and most forms of bytecode. */
public class Listed {
    static long[] weights = new long[64];
    static Object unit = "kg";
    int scale = 12345678;

    static long weightOf(int index) {
        return weights[index]; // guard
    }

    long weigh(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            switch (i & 3) {
            case 0: sum += 1000; break;
            case 1: case 2: sum += weightOf(i * 7 & 63); break;
            default: sum /= scale;
            }
        }
        switch (count) {
        case 1: return new StringBuilder().length();
        case 1000: return new int[count].length;
        default: return sum + ((String) unit).length();
        }
    }

    public static void main(String[] arguments) {
        Listed listed = new Listed();
        for (int i = 0; i < 20_000; i++)
            listed.weigh(20);
        Console.repeat(() -> Console.result = listed.weigh(5000));
        Console.pause("ready");
    }
}

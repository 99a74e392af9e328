package shop;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.ArrayList;
import java.util.List;

/** Troubles NAME... repeats each in a thread. A comment marks the line that a finding must name. */
public class Troubles {
    static final int[] STOCK = new int[90];

    static int stock(int shelf) {
        try {
            return STOCK[shelf]; // overrun
        } catch (ArrayIndexOutOfBoundsException none) {
            return 0;
        }
    }

    static long overrun() {
        long sum = 0;
        for (int shelf = 0; shelf < 100; shelf++)
            sum += stock(shelf);
        return sum;
    }

    static long overrunFixed() {
        long sum = 0;
        for (int shelf = 0; shelf < 100; shelf++)
            sum += shelf < STOCK.length ? stock(shelf) : 0;
        return sum;
    }

    static class SoldOut extends RuntimeException {
        SoldOut(boolean hasTrace) {
            super("sold out", null, false, hasTrace);
        }
    }

    static int reserve(int item) {
        if (item % 3 == 0)
            throw new SoldOut(true); // reserve
        return item;
    }

    static long order() {
        long sum = 0;
        for (int item = 0; item < 100; item++) {
            try {
                sum += reserve(item);
            } catch (SoldOut none) {
                sum--;
            }
        }
        return sum;
    }

    static long orderFixed() {
        long sum = 0;
        for (int item = 0; item < 100; item++)
            sum += item % 3 == 0 ? -1 : reserve(item);
        return sum;
    }

    static final SoldOut SOLD_OUT = new SoldOut(false);

    static int descend(int depth) {
        if (depth == 0)
            throw SOLD_OUT;
        return descend(depth - 1) + 1; // descend
    }

    static long search() {
        try {
            return descend(30);
        } catch (SoldOut none) {
            return 0;
        }
    }

    static int descendFixed(int depth) {
        return depth == 0 ? -1 : descendFixed(depth - 1);
    }

    interface Discount {
        int apply(int price);
    }

    static final Discount[] KINDS = {p -> p - 1, p -> p - 2, p -> p / 2, p -> p & ~7, p -> p};
    static final Discount[] MIXED = new Discount[1000], ALIKE = new Discount[1000];
    static {
        for (int i = 0; i < MIXED.length; i++) {
            MIXED[i] = KINDS[i % KINDS.length];
            ALIKE[i] = KINDS[i % 2];
        }
    }

    static long total(Discount[] discounts) {
        long sum = 0;
        for (int i = 0; i < discounts.length; i++)
            sum += discounts[i].apply(i); // dispatch
        return sum;
    }

    static final List<long[]> CACHE = new ArrayList<>();

    /** Keeps 12 MB alive, and makes garbage in what is left. */
    static long hoard() {
        while (CACHE.size() < 150_000)
            CACHE.add(new long[8]);
        for (int i = 0; i < 1000; i++)
            CACHE.set((int) (++Console.result * 7919 % CACHE.size()), new long[8]); // hoard
        return Console.result;
    }

    static class Pool {
        static final long[][] ROWS = new long[150_000][8];
    }

    static long hoardFixed() {
        for (int i = 0; i < 1000; i++)
            Pool.ROWS[(int) (++Console.result * 7919 % Pool.ROWS.length)][i & 7] = i;
        return Console.result;
    }

    static long checksum() {
        long state = Console.result;
        for (int i = 0; i < 10_000; i++)
            state = state * 6364136223846793005L + (state >>> 33 ^ i); // mix
        return state;
    }

    /** Each of these products waits for the one before, and only the index is checked. */
    static long shelve(long key) {
        long hash = ((((((((key * key ^ 1) * key ^ 2) * key ^ 3) * key ^ 4) * key ^ 5) * key ^ 6) * key ^ 7) * key ^ 8) * key; // costly
        return Listed.weights[(int) (hash >>> 58)]; // recorded
    }

    static final long[] PAGES = new long[5000];

    static long fold(long[] cells, long hash) {
        for (int i = 0; i < cells.length; i++) hash = hash * 31 + (hash >>> 7 ^ cells[i]); // fold
        return hash;
    }

    /** With the serial collector, C2 records nothing within these loops. The checks run once. */
    static long digest(long[] cells) {
        long hash = fold(cells, Console.result);
        return PAGES[(int) (hash >>> 59)];
    }

    static long stir() {
        long hash = Console.result;
        for (int i = 0; i < 5000; i++) hash = hash * 33 + (hash >>> 9 ^ i); // stir
        return PAGES[(int) (hash >>> 59)];
    }

    interface Coin { long worth(); }
    static class Euro implements Coin { int year; public long worth() { return year * 2 + 1; } }
    static class Cent implements Coin { public long worth() { return 3; } }

    static final Object[] PURSE = new Object[2000];

    /** The loop's only checks are a cast to an interface and a call that has met two classes. */
    static long total() {
        long sum = 0;
        for (Object item : PURSE) sum += ((Coin) item).worth(); // total
        return sum;
    }

    static long checkOut() {
        return PAGES[(int) total() & 255];
    }

    /** Needs more nodes than the test allows C2. */
    static long tangle(long[] cells) {
        long sum = 0;
        for (int i = 1; i < cells.length; i++)
            for (int j = 1; j < cells.length; j++)
                for (int k = 1; k < cells.length; k++)
                    sum += cells[i] / k + cells[j] % i + cells[k - 1] / j + STOCK[(i + j) % k];
        return sum;
    }

    /** Has over 325 bytes of bytecode, nearly all of them for what never happens. */
    static long[] locate(long key) {
        if (key == -1) throw new IllegalStateException(String.format("%d %d %d %d", key, key + 1, key + 2, key + 3));
        if (key == -2) throw new IllegalStateException(String.format("%d %d %d %d", key, key + 1, key + 2, key + 3));
        if (key == -3) throw new IllegalStateException(String.format("%d %d %d %d", key, key + 1, key + 2, key + 3));
        if (key == -4) throw new IllegalStateException(String.format("%d %d %d %d", key, key + 1, key + 2, key + 3));
        if (key == -5) throw new IllegalStateException(String.format("%d %d %d %d", key, key + 1, key + 2, key + 3));
        return new long[] {key >> 4, key & 15}; // locate
    }

    static long[] locateFixed(long key) {
        return key < 0 ? locate(key) : new long[] {key >> 4, key & 15};
    }

    static long route(boolean isFixed) {
        long sum = 0;
        for (int key = 0; key < 1000; key++)
            sum += (isFixed ? locateFixed(key) : locate(key))[1];
        return sum;
    }

    interface Priced {}
    interface Weighed {}
    static class Goods implements Priced, Weighed {}
    static class Book extends Goods {}
    static class Lamp extends Goods {}
    static final Object[] BASKET = {new Goods(), new Book(), new Lamp(), new Book()};

    static boolean isPriced(Object item) {
        return item instanceof Priced;
    }

    static boolean isWeighed(Object item) {
        return item instanceof Weighed;
    }

    static long check(boolean isFixed) {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            Object item = BASKET[i & 3];
            sum += isFixed && item instanceof Goods || isPriced(item) && isWeighed(item) ? 1 : 0;
        }
        return sum;
    }

    static int tax(int cents) { return cents + (cents >> 3); }
    static int gross(int cents) { return tax(cents) + 1; }
    static int quote(int cents) { return gross(cents) + 1; }
    static int offer(int cents) { return quote(cents) + 1; }

    static long bill() {
        long sum = 0;
        for (int cents = 0; cents < 1000; cents++)
            sum += offer(cents);
        return sum;
    }

    static long tally(Object lock) {
        long sum = 0;
        for (int i = 0; i < 1000; i++)
            synchronized (lock) { sum += Console.result; } // tally
        return sum;
    }

    /** Keeps a value that changes in a place that C2 takes to be constant. */
    static class Rate {
        static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
        static final MethodHandle GETTER = SITE.dynamicInvoker();

        static int convert(int cents) throws Throwable {
            return (int) GETTER.invokeExact() * cents;
        }

        static long update(boolean isFixed) {
            int sum = 0;
            try {
                for (int cents = 0; cents < 50_000; cents++)
                    sum += convert(cents);
            } catch (Throwable error) {
                throw new IllegalStateException(error);
            }
            if (!isFixed)
                SITE.setTarget(MethodHandles.constant(int.class, (int) System.nanoTime()));
            return sum;
        }
    }

    static Runnable named(String name) throws ReflectiveOperationException {
        switch (name) {
        case "overrun": return () -> Console.result = overrun();
        case "overrunFixed": return () -> Console.result = overrunFixed();
        case "order": return () -> Console.result = order();
        case "orderFixed": return () -> Console.result = orderFixed();
        case "search": return () -> Console.result = search();
        case "dispatch": return () -> Console.result = total(MIXED);
        case "dispatchFixed": return () -> Console.result = total(ALIKE);
        case "route": return () -> Console.result = route(false);
        case "routeFixed": return () -> Console.result = route(true);
        case "check": return () -> Console.result = check(false);
        case "checkFixed": return () -> Console.result = check(true);
        case "tally": return () -> tally(CACHE);
        case "tallyFixed": return () -> tally(Thread.currentThread());
        case "hoard": return () -> Console.result = hoard();
        case "hoardFixed": return () -> hoardFixed();
        case "shelve": return () -> Console.result = shelve(Console.result + 3);
        case "casts":
            for (int i = 0; i < PURSE.length; i++) PURSE[i] = i % 100 > 0 ? new Euro() : new Cent();
            return () -> Console.result = checkOut();
        case "loops": return () -> Console.result = digest(PAGES) + stir();
        case "checksum": return () -> Console.result = checksum();
        case "tangle": return () -> Console.result = tangle(new long[30]);
        case "rate": return () -> Console.result = Rate.update(false);
        case "rateFixed": return () -> Console.result = Rate.update(true);
        case "bill": return () -> Console.result = bill();
        case "searchFixed": return () -> Console.result = descendFixed(30);
        default: return (Runnable) Class.forName(name).getConstructor().newInstance();
        }
    }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        for (String name : arguments)
            Console.repeat(named(name));
        Console.pause("ready");
    }
}

package shop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import javax.tools.ToolProvider;

/** Javac CLASSES runs the JDK's compiler on a file of so many classes, whenever it is asked. */
public class Javac {
    static final String CLASS = String.join("\n",
            "class Ledger%d<K extends Comparable<K>> {",
            "    static class Entry<K> {",
            "        K key; long cents; List<String> tags;",
            "        Entry(K key, long cents, List<String> tags) { this.key = key; this.tags = tags; }",
            "    }",
            "    enum Kind { SALE, REFUND, FEE }",
            "    final Map<K, List<Entry<K>>> entries = new TreeMap<>();",
            "    void add(K key, long cents, String... tags) {",
            "        entries.computeIfAbsent(key, absent -> new ArrayList<>())",
            "               .add(new Entry<>(key, cents, Arrays.asList(tags)));",
            "    }",
            "    Map<Kind, Long> totals() {",
            "        return entries.values().stream().flatMap(List::stream).collect(",
            "            Collectors.groupingBy(this::kind, Collectors.summingLong(entry -> entry.cents)));",
            "    }",
            "    Kind kind(Entry<K> entry) {",
            "        for (String tag : entry.tags)",
            "            switch (tag) { case \"fee\": return Kind.FEE; case \"back\": return Kind.REFUND; }",
            "        try { return Kind.valueOf(\"\" + entry.key); } finally { entries.clear(); }",
            "    }",
            "}");

    public static void main(String[] arguments) throws IOException {
        StringBuilder text = new StringBuilder("import java.util.*; import java.util.stream.*;\n");
        for (int i = 0; i < Integer.parseInt(arguments[0]); i++)
            text.append(String.format(CLASS, i));
        Path source = Files.write(Paths.get("Ledgers.java"), text.toString().getBytes());
        Files.createDirectories(Paths.get("ledgers"));
        while (true) {
            Console.pause("ready");
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "-d", "ledgers", "" + source) != 0)
                System.exit(1);
        }
    }
}

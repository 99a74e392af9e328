package shop;

import java.lang.management.ManagementFactory;

/** Launcher COMMAND... runs a command, as a build tool does. "Launcher work" works for 0.5 s. */
public class Launcher {
    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 1)
            System.exit(new ProcessBuilder(arguments).inheritIO().start().waitFor());
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 5e8)
            for (int i = 0; i < 100; i++)
                Console.result = Troubles.checksum();
        System.out.println("worked");
        System.exit(7);
    }
}

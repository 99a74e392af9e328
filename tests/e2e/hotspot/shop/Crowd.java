package shop;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.concurrent.locks.LockSupport;

/**
 * Crowd METHODS THREADS calls so many generated methods once, which -Xcomp compiles. Then one thread
 * works, and calls a new method now and then, while the others wait.
 */
public class Crowd extends ClassLoader {
    static final int METHODS_A_CLASS = 50;
    static int classes;

    static void addText(DataOutputStream out, String text) throws IOException {
        out.writeByte(1);
        out.writeUTF(text);
    }

    static void addShorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values)
            out.writeShort(value);
    }

    /** Writes a class file whose methods are all "public static int mN(int x) { return x * x; }". */
    static byte[] generate(String name, int methods) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        addShorts(out, 0xCAFE, 0xBABE, 0, 52, 7 + methods);
        for (String text : new String[] {name, "java/lang/Object", "Code", "(I)I"})
            addText(out, text);
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        for (int i = 0; i < methods; i++)
            addText(out, "m" + i);
        addShorts(out, 0x21, 5, 6, 0, 0, methods);
        for (int i = 0; i < methods; i++)
            addShorts(out, 9, 7 + i, 4, 1, 3, 0, 16, 2, 1, 0, 4, 0x1A1A, 0x68AC, 0, 0);
        addShorts(out, 0);
        return bytes.toByteArray();
    }

    void grow(int methods) {
        try {
            byte[] bytes = generate("crowd/Class" + classes++, methods);
            for (Method method : defineClass(null, bytes, 0, bytes.length).getDeclaredMethods())
                method.invoke(null, 3);
        } catch (IOException | ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    public static void main(String[] arguments) {
        Crowd crowd = new Crowd();
        for (int left = Integer.parseInt(arguments[0]); left > 0; left -= METHODS_A_CLASS)
            crowd.grow(METHODS_A_CLASS);
        for (int i = 0; i < Integer.parseInt(arguments[1]); i++)
            Console.repeat(() -> LockSupport.parkNanos(1_000_000_000));
        Console.repeat(() -> {
            for (long end = System.nanoTime() + 50_000_000; System.nanoTime() < end;)
                Console.result = Troubles.checksum();
            crowd.grow(1);
        });
        Console.pause("ready");
    }
}

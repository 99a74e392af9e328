package shop;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A healthy HTTP server on the loopback address, with a client that keeps it busy. */
public class Server {
    static void answer(HttpExchange exchange) throws IOException {
        int page = Integer.parseInt(exchange.getRequestURI().getQuery());
        TreeMap<String, Integer> prices = new TreeMap<>();
        for (int i = 0; i < 200; i++)
            prices.merge("item" + (page * 31 + i * i) % 97, i, Integer::sum);
        byte[] body = prices.entrySet().stream()
                .map(entry -> '"' + entry.getKey() + "\":" + entry.getValue())
                .collect(Collectors.joining(",", "{", "}")).getBytes();
        exchange.sendResponseHeaders(200, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    static void ask(int port) {
        URI address = URI.create("http://127.0.0.1:" + port + "/?" + Console.result % 1000);
        try (InputStream body = address.toURL().openStream()) {
            for (int length; (length = body.read(new byte[4096])) > 0;)
                Console.result += length;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public static void main(String[] arguments) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.createContext("/", Server::answer);
        server.start();
        Console.repeat(() -> ask(server.getAddress().getPort()));
        Console.pause("ready");
    }
}

package store;

import jakarta.servlet.ServletException;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.regex.Pattern;

/**
 * A servlet whose time is in the JDK, with a page whose time is in a loop of its own. It tells the
 * CPU time of each. With a query, it queues for one monitor instead.
 */
@WebServlet("/pages")
public class Pages extends HttpServlet {
    static final long[] SPENT = new long[2];

    static long clock() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    static void queue() throws ServletException {
        synchronized (SPENT) { // queue
            try {
                Thread.sleep(20); // hold
            } catch (InterruptedException error) {
                throw new ServletException(error);
            }
        }
    }

    static int countCodes() {
        int count = 0;
        for (int i = 0; i < 4000; i++)
            count += Pattern.compile("[a-z]+-(\\d{2,6})").matcher("item-" + i).matches() ? 1 : 0; // pattern
        return count;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        if (request.getQueryString() != null) {
            queue();
            return;
        }
        response.setHeader("Spent", SPENT[0] + " " + SPENT[1]);
        long began = clock();
        request.setAttribute("codes", countCodes()); // handler
        long between = clock();
        request.getRequestDispatcher("/WEB-INF/views/total.jsp").forward(request, response); // page
        SPENT[0] += between - began;
        SPENT[1] += clock() - between;
    }
}

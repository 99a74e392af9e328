package store;

import jakarta.servlet.ServletException;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.regex.Pattern;

/** A servlet whose time is in the JDK, with a page whose time is in a loop of its own. */
@WebServlet("/pages")
public class Pages extends HttpServlet {
    static int countCodes() {
        int count = 0;
        for (int i = 0; i < 4000; i++)
            count += Pattern.compile("[a-z]+-(\\d{2,6})").matcher("item-" + i).matches() ? 1 : 0; // pattern
        return count;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        request.setAttribute("codes", countCodes()); // handler
        request.getRequestDispatcher("/WEB-INF/views/total.jsp").forward(request, response);
    }
}

<%@ page session="false" %>
<p>${codes} codes</p>
<% long total = 0;
   for (long i = 0; i < 1_000_000; i++) total = total * 31 + (total >>> 7 ^ i);
%>
<p><%= total %></p>

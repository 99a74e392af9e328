"""Debian's Tomcat on the loopback address, with the application of webapp/ as a WAR."""
import re
import shutil
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from hotspot.jvms import SOURCES, javac

HOME = Path("/usr/share/tomcat10")
SERVER = """<Server port="-1"><Service name="Catalina">
<Connector address="127.0.0.1" port="0"/><Engine name="Catalina" defaultHost="localhost">
<Host name="localhost" appBase="webapps" autoDeploy="false"/></Engine></Service></Server>"""
WEB = """<web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0">
<servlet><servlet-name>jsp</servlet-name>
<servlet-class>org.apache.jasper.servlet.JspServlet</servlet-class></servlet>
<servlet-mapping><servlet-name>jsp</servlet-name><url-pattern>*.jsp</url-pattern></servlet-mapping>
</web-app>"""
PROPERTIES = f"""common.loader="{HOME}/lib/*.jar"
tomcat.util.scan.StandardJarScanFilter.jarsToSkip=*.jar"""


def prepare(base, jdk):
    """Makes a server's folder, and returns the command that starts it."""
    for folder in "conf", "webapps":
        (base / folder).mkdir(parents=True)
    for name, text in ("server.xml", SERVER), ("web.xml", WEB), ("catalina.properties", PROPERTIES):
        (base / "conf" / name).write_text(text)
    shutil.copytree(SOURCES / "webapp/WEB-INF", base / "war/WEB-INF")
    javac(base / "war/WEB-INF/classes", "-cp", HOME / "lib/servlet-api.jar",
          SOURCES / "webapp/Pages.java")
    Path(shutil.make_archive(base / "war", "zip", base / "war")).rename(base / "webapps/ROOT.war")
    return [jdk.tool("java"), f"-Dcatalina.home={HOME}", f"-Dcatalina.base={base}",
            "-Duser.language=en", "-cp", f"{HOME}/bin/bootstrap.jar:{HOME}/bin/tomcat-juli.jar",
            "org.apache.catalina.startup.Bootstrap", "start"]


def await_address(server):
    for line in server.stderr:
        if port := re.search(r"Starting ProtocolHandler .*-auto-\d+-(\d+)", line):
            return f"http://127.0.0.1:{port[1]}/pages"
    raise AssertionError("Tomcat did not start")


def fetch(address):
    """Returns the CPU time that the servlet and its page have had in earlier requests."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as response:
        assert "?" in address or b"3990 codes" in response.read()
        return [int(time) for time in response.headers.get("Spent", "").split()]


@contextmanager
def load(address, clients=1):
    """Has each client ask for one page after another meanwhile."""
    is_over = threading.Event()

    def ask():
        while not is_over.is_set():
            fetch(address)
    with ThreadPoolExecutor(clients) as pool:
        answers = [pool.submit(ask) for _ in range(clients)]
        try:
            yield
        finally:
            is_over.set()
    for answer in answers:
        answer.result()

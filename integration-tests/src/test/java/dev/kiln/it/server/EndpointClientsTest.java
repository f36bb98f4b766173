package dev.kiln.it.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.kiln.it.cluster.Distribution;
import dev.kiln.it.cluster.Program;
import dev.kiln.server.access.Tls;
import dev.kiln.server.access.TokenSecrets;
import dev.kiln.testing.Services;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import org.apache.hive.service.rpc.thrift.TCLIService;
import org.apache.hive.service.rpc.thrift.TExecuteStatementReq;
import org.apache.hive.service.rpc.thrift.TOpenSessionReq;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSaslClientTransport;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients in processes of their own, against the SQL endpoint and HTTP, with and without TLS. */
class EndpointClientsTest extends EndpointFixture {
    private static final List<String> ROLES = List.of("reader", "manager", "admin", "root");

    @TempDir
    Path scratch;

    @BeforeEach
    void createTables() {
        sql(
                "CREATE TABLE t PARTITIONED BY (months(day)) AS SELECT 1 AS n, 'é' AS s, date'2025-01-02' AS day, 1.50 AS price",
                "CREATE VIEW v AS SELECT n FROM t");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void beelineBrowsesAndQueriesInEachRole(boolean tls) throws Exception {
        List<String> script = new ArrayList<>();
        for (String role : ROLES) {
            script.addAll(List.of(
                    "!connect \"" + url(tls, database) + "\" " + userName(role) + " \""
                            + TokenSecrets.issue(
                                            backend().metastore().tokens(), userName(role), "beeline", Optional.empty())
                                    .secret()
                            + "\"",
                    "!columns db.v",
                    "INSERT INTO t (n) VALUES (1);",
                    "SELECT concat('seen by ', current_user()) AS who, sum(n) AS n FROM v;"));
        }
        script.add("!tables");
        Path file = Files.write(scratch.resolve("script.sql"), script);
        try (Program beeline = Distribution.in(scratch)
                .start("beeline", List.of("--force=true", "--outputformat=csv2", "-f", file.toString()))) {
            assertThat(beeline.finish())
                    .contains(
                            "seen by " + userName("reader") + ",1",
                            "seen by " + userName("manager") + ",2",
                            "seen by " + userName("root") + ",4")
                    .contains(CATALOG + ",db,t,TABLE", CATALOG + ",db,v,VIEW");
            assertThat(beeline.err()).containsOnlyOnce("Error: ").contains("lacks the role manager");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void sqlAlchemyInspectsAndQueriesInEachRole(boolean tls) throws Exception {
        String port = url(tls, "").replaceFirst(".*?:(\\d+)/.*", "$1");
        List<String> arguments = new ArrayList<>(
                List.of(port, tls ? keyStore().resolveSibling("cert.pem").toString() : "", PASSWORD, database));
        ROLES.forEach(role -> arguments.add(userName(role)));
        assertThat(python("browse.py", arguments).lines())
                .containsExactly(
                        seenBy("reader", "refused"),
                        seenBy("manager", "written"),
                        seenBy("admin", "written"),
                        seenBy("root", "written"));
    }

    @Test
    void aQueryIsCancelledWhenItsClientGoes() throws Exception {
        sql("CREATE TABLE many AS SELECT id FROM range(0, 100000, 1, 1)");
        String endless = "SELECT sum(a.id % 7 * (b.id % 5) * (c.id % 3)) FROM " + database + ".many a, " + database
                + ".many b, " + database + ".many c";
        String body = "{\"sql\": \"" + endless + "\"}";
        try (Socket http = new Socket(server().url().getHost(), server().url().getPort())) {
            http.getOutputStream()
                    .write(("POST /api/v1/query HTTP/1.1\r\nHost: localhost\r\nAuthorization: "
                                    + reader.headers().get("Authorization") + "\r\nContent-Length: " + body.length()
                                    + "\r\n\r\n" + body)
                            .getBytes(UTF_8));
            awaitStates("http|running");
        }
        awaitStates("http|cancelled");
        try (TTransport socket = new TSaslClientTransport(
                "PLAIN",
                null,
                "",
                "",
                Map.of(),
                this::logIn,
                new TSocket(
                        "127.0.0.1",
                        URI.create(url(false, "").substring("jdbc:".length())).getPort()))) {
            socket.open();
            TCLIService.Client client = new TCLIService.Client(new TBinaryProtocol(socket));
            client.send_ExecuteStatement(new TExecuteStatementReq(
                    client.OpenSession(new TOpenSessionReq()).getSessionHandle(), endless));
            awaitStates("http|cancelled", "sql|running");
        }
        awaitStates("http|cancelled", "sql|cancelled");
        awaitNoTask();
    }

    @Test
    void httpHasTlsToo() throws Exception {
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(KeyStore.getInstance(keyStore().toFile(), STORE_PASSWORD.toCharArray()));
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        String login = "{\"user\": \"" + userName("reader") + "\", \"password\": \"" + PASSWORD + "\"}";
        HttpResponse<String> answer = HttpClient.newBuilder()
                .sslContext(context)
                .build()
                .send(
                        HttpRequest.newBuilder(encrypted().url().resolve("/api/v1/session"))
                                .POST(HttpRequest.BodyPublishers.ofString(login))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
        assertThat(answer.headers().firstValue("Set-Cookie").orElseThrow()).endsWith("; Secure");
        Client inTheClear = new Client(URI.create(encrypted().url().toString().replace("https", "http")), Map.of());
        assertThatThrownBy(() -> inTheClear.get("/api/v1/health")).isInstanceOf(UncheckedIOException.class);
        assertThatThrownBy(() -> Tls.from(keyStore(), "wrong", "THE_VARIABLE"))
                .hasMessageContainingAll("keys.p12", "THE_VARIABLE");
    }

    private void logIn(Callback[] callbacks) {
        for (Callback callback : callbacks) {
            if (callback instanceof NameCallback name) {
                name.setName(userName("reader"));
            } else {
                ((PasswordCallback) callback).setPassword(PASSWORD.toCharArray());
            }
        }
    }

    private void awaitStates(String... states) {
        await().atMost(Duration.ofMinutes(1))
                .pollInSameThread()
                .until(
                        () -> rows("SELECT client, state FROM system.queries WHERE user = '" + userName("reader")
                                + "' ORDER BY started_at"),
                        List.of(states)::equals);
    }

    private String seenBy(String role, String write) {
        return userName(role)
                + " True ['t', 'v'] ['n Integer', 's String', 'day HiveDate', 'price HiveDecimal'] [] False"
                + " [('é', datetime.date(2025, 1, 2), Decimal('1.50'))] " + write;
    }

    private String python(String script, List<String> arguments) throws IOException, InterruptedException {
        String program = Services.require(
                Optional.ofNullable(System.getenv("PYHIVE_PYTHON"))
                        .or(() -> Services.findProgram("python3", List.of()).map(Path::toString))
                        .filter(EndpointClientsTest::canImport),
                "Set PYHIVE_PYTHON to a Python that has PyHive, thrift_sasl and SQLAlchemy.");
        List<String> command = new ArrayList<>(List.of(program, "-X", "utf8", "-"));
        command.addAll(arguments);
        Process python = new ProcessBuilder(command)
                .redirectInput(Distribution.ROOT
                        .resolve("integration-tests/src/test/resources/clients")
                        .resolve(script)
                        .toFile())
                .redirectErrorStream(true)
                .start();
        return new String(python.getInputStream().readAllBytes(), UTF_8);
    }

    private static boolean canImport(String python) {
        try {
            return new ProcessBuilder(python, "-c", "import pyhive, sqlalchemy, thrift_sasl")
                            .start()
                            .waitFor()
                    == 0;
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}

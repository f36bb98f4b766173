package dev.kiln.it.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.server.access.Tls;
import dev.kiln.server.http.Listening;
import dev.kiln.server.serve.KilnServer;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** Adds connections to the SQL endpoint, and a second server that has TLS. */
abstract class EndpointFixture extends ServerFixture {
    static final String STORE_PASSWORD = "for-tests";

    private static KilnServer encrypted;
    private static Path keys;

    private final List<Connection> connections = new ArrayList<>();

    static synchronized KilnServer encrypted() {
        if (encrypted == null) {
            encrypted = new KilnServer(
                    backend(),
                    Listening.onLoopback(0).withSqlPort(0).withTls(Tls.from(keyStore(), STORE_PASSWORD, "")),
                    CHEAP);
        }
        return encrypted;
    }

    /** With its certificate beside it, as {@code cert.pem}. */
    static synchronized Path keyStore() {
        if (keys == null) {
            keys = Path.of(shared().conf().get("spark.sql.catalog." + CATALOG + ".warehouse"))
                    .resolveSibling("keys.p12");
            keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=localhost", "-ext", "SAN=ip:127.0.0.1,dns:localhost");
            keytool(
                    "-exportcert",
                    "-rfc",
                    "-file",
                    keys.resolveSibling("cert.pem").toString());
        }
        return keys;
    }

    static String url(boolean tls, String schema) {
        return tls
                ? encrypted().jdbcUrl().orElseThrow().replace("/;", "/" + schema + ";") + ";sslTrustStore=" + keyStore()
                        + ";trustStorePassword=" + STORE_PASSWORD
                : server().jdbcUrl().orElseThrow() + schema;
    }

    /** As one of this test's users, in its database. It is closed after the test. */
    Connection connect(String user) throws SQLException {
        return connect(url(false, database), userName(user), PASSWORD);
    }

    Connection connect(String url, String user, String password) throws SQLException {
        Connection connection = HiveJdbc.connect(url, user, password);
        connections.add(connection);
        return connection;
    }

    @AfterEach
    void disconnect() throws SQLException {
        for (Connection connection : connections) {
            connection.close();
        }
    }

    private static void keytool(String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-alias",
                "kiln",
                "-keystore",
                keys.toString(),
                "-storepass",
                STORE_PASSWORD));
        command.addAll(List.of(arguments));
        try {
            assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}

package dev.kiln.benchmarks;

import dev.kiln.loader.queue.Daemon;
import dev.kiln.server.access.Passwords;
import dev.kiln.server.http.Listening;
import dev.kiln.server.serve.KilnServer;
import dev.kiln.server.session.Backend;
import dev.kiln.server.session.Home;
import dev.kiln.server.session.SessionSettings;
import dev.kiln.server.session.Sessions;
import dev.kiln.table.setting.KilnSettings;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import javax.security.sasl.SaslException;
import org.apache.spark.sql.SparkSession;
import org.apache.thrift.TException;

/** Spark, the server and its workers as {@code kiln serve} starts them, in a home of their own. The result cache is off. */
final class BenchmarkServer implements AutoCloseable {
    private final String password = UUID.randomUUID().toString();
    private final Backend backend;
    private final KilnServer server;
    private final Daemon daemon;

    BenchmarkServer(Path home) {
        SparkSession spark = Sessions.start(SessionSettings.of(
                        new Home(home),
                        Map.of(
                                KilnSettings.ENGINE_MEMORY.key(),
                                Peers.ENGINE_MEMORY,
                                KilnSettings.RESULT_CACHE_ENABLED.key(),
                                "false"))
                .forServer());
        backend = Backend.of(spark, SessionSettings.CATALOG);
        server = new KilnServer(backend, Listening.onLoopback(0).withSqlPort(0), Passwords.STANDARD);
        daemon = server.startJobs();
    }

    SparkSession spark() {
        return backend.spark();
    }

    /** Adds a global admin. */
    String addUser(String name) {
        backend.metastore().users().add(name, Passwords.STANDARD.hash(password), true);
        return name;
    }

    ApiClient api(String user) {
        return new ApiClient(server.url(), user, password);
    }

    EndpointClient connect(String user) throws TException, SaslException {
        return new EndpointClient(server.jdbcUrl().orElseThrow(), user, password);
    }

    @Override
    public void close() {
        daemon.close();
        server.close();
        Sessions.stop();
    }
}

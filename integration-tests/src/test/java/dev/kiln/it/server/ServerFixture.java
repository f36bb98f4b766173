package dev.kiln.it.server;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.it.KilnSpark;
import dev.kiln.loader.queue.Daemon;
import dev.kiln.metadata.Role;
import dev.kiln.metadata.store.Users;
import dev.kiln.server.access.Passwords;
import dev.kiln.server.http.Listening;
import dev.kiln.server.serve.KilnServer;
import dev.kiln.server.session.Backend;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * The one server that this module's tests share, on the shared Spark session. Each test gets a project of its own, with the
 * database {@code db} in use, and a user of each role in it.
 */
public abstract class ServerFixture extends KilnSpark {
    protected static final String PASSWORD = "correct horse";
    protected static final Passwords CHEAP = new Passwords(4);

    private static final String HASH = CHEAP.hash(PASSWORD);
    private static final AtomicInteger PROJECTS = new AtomicInteger();
    private static KilnServer server;

    private Daemon daemon;

    protected String project;

    /** Sends no credentials. */
    protected Client nobody;

    /** A user with no role. */
    protected Client stranger;

    protected Client reader;
    protected Client manager;
    protected Client projectAdmin;

    /** A global admin. */
    protected Client admin;

    protected static synchronized KilnServer server() {
        if (server == null) {
            server = new KilnServer(backend(), Listening.onLoopback(0).withSqlPort(0), CHEAP);
        }
        return server;
    }

    protected static Backend backend() {
        return Backend.of(shared(), CATALOG);
    }

    @BeforeEach
    void useFreshProject() {
        project = "served" + PROJECTS.incrementAndGet();
        database = project + ".db";
        sql("CREATE NAMESPACE " + project, "CREATE NAMESPACE " + database, "USE " + database);
        nobody = new Client(server().url(), Map.of());
        stranger = addUser("stranger");
        reader = addUser("reader");
        manager = addUser("manager");
        projectAdmin = addUser("admin");
        admin = addUser("root");
        Users users = backend().metastore().users();
        for (Role role : Role.values()) {
            users.grant(userName(role.toString()), project, role);
        }
        users.setAdmin(userName("root"), true);
    }

    /** Runs queued jobs from now until the test ends. Before this, they stay pending. */
    protected void runJobs() {
        if (daemon == null) {
            daemon = Daemon.start(shared(), backend().catalog());
        }
    }

    /** Runs queued jobs until this one has ended, and returns it as {@code /api/v1} shows it. */
    protected JsonNode awaitJob(String id) {
        runJobs();
        return await().atMost(Duration.ofMinutes(3))
                .pollInterval(Duration.ofMillis(50))
                .until(() -> admin.get("/api/v1/jobs/" + id).expect(200), job -> job.hasNonNull("finished_at"));
    }

    @AfterEach
    void stopJobs() {
        if (daemon != null) {
            daemon.close();
        }
    }

    /** The name of this test's stranger, reader, manager, admin (of the project) or root (the global admin). */
    protected String userName(String part) {
        return project + "-" + part;
    }

    private Client addUser(String part) {
        backend().metastore().users().add(userName(part), HASH, false);
        return nobody.as(userName(part), PASSWORD);
    }
}

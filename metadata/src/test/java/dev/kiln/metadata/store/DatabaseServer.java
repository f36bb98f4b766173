package dev.kiln.metadata.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.kiln.testing.Docker;
import dev.kiln.testing.Services;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A real database server on loopback, which lasts as long as the tests' process: a container where Docker answers, and
 * otherwise the installed program. Asking for one that is missing ends the test as {@link Services#require} does.
 */
public final class DatabaseServer {
    public static final String PASSWORD = "p&ss%word for tests";

    private static final String BERLIN = "Europe/Berlin";

    /** MariaDB's driver does not decode a URL's escapes, and MySQL's does. */
    private static final String PLAIN_PASSWORD = "for-tests";

    private static final Map<String, Optional<DatabaseServer>> STARTED = new ConcurrentHashMap<>();

    private final String subprotocol;
    private final int port;
    private final String user;
    private final String password;
    private final AtomicInteger databases = new AtomicInteger();

    /** Null for a container. */
    private volatile @Nullable Program program;

    private record Program(Launcher launcher, Path directory, Process process) {}

    private DatabaseServer(String subprotocol, int port, String user, String password) {
        this.subprotocol = subprotocol;
        this.port = port;
        this.user = user;
        this.password = password;
    }

    public static DatabaseServer postgres() {
        return shared("PostgreSQL", () -> Docker.answers() ? Optional.of(postgresContainer()) : postgresProcess());
    }

    /** Never a container, so that it can {@link #crashAndRecover}. */
    public static DatabaseServer installedPostgres() {
        return Docker.answers() ? shared("PostgreSQL itself", DatabaseServer::postgresProcess) : postgres();
    }

    /** One of the programs that come with a server, such as {@code pgbench}. */
    public static Path program(String name) {
        return Services.require(find(name), "Install " + name + ".");
    }

    public static DatabaseServer mariadb() {
        return shared(
                "MariaDB", () -> Docker.answers() ? Optional.of(mariadbContainer("UTC", PASSWORD)) : mariadbProcess());
    }

    /** A second MariaDB, whose clock has summer time and which checks privileges. */
    public static DatabaseServer mariadbInBerlin() {
        return shared(
                "MariaDB for a second server",
                () -> Docker.answers()
                        ? Optional.of(mariadbContainer(BERLIN, PLAIN_PASSWORD))
                        : mariadbProcessInBerlin());
    }

    private static DatabaseServer shared(String name, Supplier<Optional<DatabaseServer>> start) {
        return Services.require(
                STARTED.computeIfAbsent(name, unused -> start.get()), "Install " + name + ", or set DOCKER_HOST.");
    }

    private static DatabaseServer postgresContainer() {
        Map<String, String> environment = Map.of("POSTGRES_USER", "kiln", "POSTGRES_PASSWORD", PASSWORD);
        int port = Docker.start(
                "postgres:15",
                5432,
                environment,
                "postgres",
                "-F",
                "-N",
                "400",
                "--max-prepared-transactions=2",
                "--wal-level=logical");
        return new DatabaseServer("postgresql", port, "kiln", PASSWORD).awaitReady(() -> false);
    }

    private static DatabaseServer mariadbContainer(String zone, String password) {
        int port = Docker.start(
                "mariadb:10.11",
                3306,
                Map.of("MARIADB_ROOT_PASSWORD", password, "TZ", zone),
                "--innodb-flush-log-at-trx-commit=0",
                "--max-connections=400");
        return new DatabaseServer("mariadb", port, "root", password).awaitReady(() -> false);
    }

    private static Optional<DatabaseServer> postgresProcess() {
        return find("initdb")
                .map(initdb -> start("postgresql", PASSWORD, (directory, port) -> {
                    // PostgreSQL refuses to run as root.
                    List<String> as = Services.withoutRoot();
                    Files.setPosixFilePermissions(
                            directory, PosixFilePermissions.fromString(as.isEmpty() ? "rwx------" : "rwxrwxrwx"));
                    Path password = Files.writeString(directory.resolve("password"), PASSWORD);
                    if (!Files.exists(directory.resolve("data"))) {
                        spawn(
                                        directory,
                                        as,
                                        initdb.toString(),
                                        "-D",
                                        "data",
                                        "-U",
                                        "kiln",
                                        "-E",
                                        "UTF8",
                                        "--no-locale",
                                        "--no-sync",
                                        "--auth=scram-sha-256",
                                        "--pwfile=" + password)
                                .waitFor();
                    }
                    return spawn(
                            directory,
                            as,
                            initdb.toRealPath().resolveSibling("postgres").toString(),
                            "-D",
                            "data",
                            "-h",
                            "127.0.0.1",
                            "-p",
                            "" + port,
                            "-k",
                            "",
                            "-F",
                            "-N",
                            "400",
                            "--max-prepared-transactions=2",
                            "--wal-level=logical");
                }));
    }

    private static Optional<DatabaseServer> mariadbProcess() {
        return find("mariadbd")
                .map(server -> start(
                        "mariadb",
                        PASSWORD,
                        (directory, port) -> spawnMariadb(server, directory, port, "UTC", "--skip-grant-tables")));
    }

    private static Optional<DatabaseServer> mariadbProcessInBerlin() {
        return find("mariadbd")
                .map(server -> start("mariadb", PLAIN_PASSWORD, (directory, port) -> {
                    // The script that would do this needs programs that Debian's mariadb-server-core lacks.
                    Process bootstrap = spawnMariadb(server, directory, port, BERLIN, "--bootstrap");
                    try (OutputStream input = bootstrap.getOutputStream()) {
                        input.write("CREATE DATABASE IF NOT EXISTS mysql;\nUSE mysql;\n".getBytes(UTF_8));
                        Files.copy(systemTablesOf(server), input);
                    }
                    bootstrap.waitFor();
                    Path users = Files.writeString(
                            directory.resolve("users.sql"),
                            "GRANT ALL ON *.* TO kiln IDENTIFIED BY '" + PLAIN_PASSWORD + "' WITH GRANT OPTION;\n");
                    return spawnMariadb(server, directory, port, BERLIN, "--init-file=" + users);
                }));
    }

    private static Path systemTablesOf(Path server) throws IOException {
        Path share = server.toRealPath().getParent().resolveSibling("share");
        return Stream.of("mysql/mysql", "mysql/mariadb", "mariadb/mariadb")
                .map(name -> share.resolve(name + "_system_tables.sql"))
                .filter(Files::exists)
                .findFirst()
                .orElseThrow();
    }

    private static Process spawnMariadb(Path server, Path directory, int port, String zone, String option)
            throws IOException {
        return spawn(
                directory,
                List.of("env", "TZ=" + zone),
                server.toString(),
                "--no-defaults",
                "--datadir=" + directory,
                // A server that starts deletes the temporary tables that it finds, even those of another.
                "--tmpdir=" + directory,
                "--socket=" + directory.resolve("socket"),
                "--bind-address=127.0.0.1",
                "--port=" + port,
                option,
                "--user=" + System.getProperty("user.name"),
                "--innodb-flush-log-at-trx-commit=0",
                "--innodb-file-per-table=0",
                "--debug-no-sync",
                "--max-connections=400");
    }

    /** Ends an installed PostgreSQL at once, with no checkpoint, and returns when it has recovered on the same port. */
    public void crashAndRecover() {
        Program crashing = Objects.requireNonNull(program);
        try {
            spawn(
                            crashing.directory(),
                            List.of(),
                            "sh",
                            "-c",
                            "kill -QUIT " + crashing.process().pid())
                    .waitFor();
            crashing.process().waitFor();
            launch(crashing.launcher(), crashing.directory());
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public int port() {
        return port;
    }

    public String user() {
        return user;
    }

    /** Returns the URL of an empty database, or in PostgreSQL of a schema, which is much quicker to make. */
    public String createDatabase() {
        String name = "test" + databases.incrementAndGet();
        try (Connection connection = DriverManager.getConnection(url(""))) {
            new SqlRunner(connection).execute("CREATE SCHEMA " + name);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        return url(name);
    }

    private String url(String name) {
        return "jdbc:" + subprotocol + "://127.0.0.1:" + port
                + (subprotocol.equals("postgresql") ? "/postgres?currentSchema=" + name + "&" : "/" + name + "?")
                + "user=" + user + "&password=" + URLEncoder.encode(password, UTF_8);
    }

    private static DatabaseServer start(String subprotocol, String password, Launcher launcher) {
        try {
            int port;
            try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                port = free.getLocalPort();
            }
            Path directory = Files.createTempDirectory("kiln-" + subprotocol);
            DatabaseServer server = new DatabaseServer(subprotocol, port, "kiln", password);
            Runtime.getRuntime()
                    .addShutdownHook(new Thread(() ->
                            Optional.ofNullable(server.program).ifPresent(last -> stop(last.process(), directory))));
            server.launch(launcher, directory);
            return server;
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private void launch(Launcher launcher, Path directory) throws IOException, InterruptedException {
        Process process = launcher.launch(directory, port);
        program = new Program(launcher, directory, process);
        awaitReady(() -> !process.isAlive());
        assertThat(process.isAlive())
                .as(Files.readString(directory.resolve("log")))
                .isTrue();
    }

    private DatabaseServer awaitReady(BooleanSupplier hasDied) {
        await().atMost(Duration.ofMinutes(2))
                .ignoreExceptions()
                .until(() -> hasDied.getAsBoolean() || !createDatabase().isEmpty());
        return this;
    }

    private static void stop(Process process, Path directory) {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroy();
        // PostgreSQL waits for its clients.
        children.forEach(ProcessHandle::destroy);
        process.onExit().join();
        try (Stream<Path> files = Files.walk(directory)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Process spawn(Path directory, List<String> prefix, String... command) throws IOException {
        return new ProcessBuilder(
                        Stream.concat(prefix.stream(), Stream.of(command)).toList())
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        directory.resolve("log").toFile()))
                .start();
    }

    /** Debian keeps these programs off a user's path. */
    private static Optional<Path> find(String program) {
        File[] versions = Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
        return Services.findProgram(
                program,
                Stream.concat(Stream.of("/usr/sbin"), Stream.of(versions).map(version -> version + "/bin"))
                        .toList());
    }

    private interface Launcher {
        Process launch(Path directory, int port) throws IOException, InterruptedException;
    }
}

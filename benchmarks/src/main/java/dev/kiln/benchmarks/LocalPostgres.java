package dev.kiln.benchmarks;

import dev.kiln.embeddedkafka.KafkaBroker;
import dev.kiln.engine.FileTrees;
import java.io.File;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The installed PostgreSQL on loopback, with its usual settings apart from {@code wal_level}, and its {@code pgbench}. */
final class LocalPostgres implements AutoCloseable {
    private static final String USER = "kiln";
    private static final Pattern TRANSACTIONS = Pattern.compile("actually processed: (\\d+)");

    private final Path programs = programs();
    private final Path directory;
    private final int port;

    LocalPostgres() throws IOException, InterruptedException {
        // Its own directory, since a server that root starts runs as nobody.
        this.directory = Files.createTempDirectory("kiln-postgres");
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString(isRoot() ? "rwxrwxrwx" : "rwx------"));
        try (ServerSocket free = KafkaBroker.freePort()) {
            this.port = free.getLocalPort();
        }
        run("initdb", "-D", "data", "-U", USER, "-E", "UTF8", "--no-locale", "--auth=trust");
        run("pg_ctl", "-D", "data", "-l", "log", "-o", "-h 127.0.0.1 -k '' --wal-level=logical -p " + port, "start");
    }

    String url() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=" + USER;
    }

    void execute(String sql) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url());
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** Returns how many transactions it ran. */
    long pgbench(String... options) throws IOException, InterruptedException {
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addAll(List.of("-h", "127.0.0.1", "-p", Integer.toString(port), "-U", USER, "postgres"));
        Matcher count = TRANSACTIONS.matcher(run("pgbench", arguments.toArray(String[]::new)));
        return count.find() ? Long.parseLong(count.group(1)) : 0;
    }

    @Override
    public void close() throws IOException {
        try {
            run("pg_ctl", "-D", "data", "-m", "immediate", "stop");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        FileTrees.delete(directory);
    }

    private String run(String program, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(
                isRoot() ? List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") : List.of());
        command.add(programs.resolve(program).toString());
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
        String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(program + " failed: " + printed);
        }
        return printed;
    }

    private static boolean isRoot() {
        return "root".equals(System.getProperty("user.name"));
    }

    /** Debian keeps them off a user's path. */
    private static Path programs() {
        File[] versions = Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
        return Stream.concat(
                        Stream.of(Objects.toString(System.getenv("PATH"), "").split(":", -1)),
                        Stream.of(versions).map(version -> version + "/bin"))
                .map(Path::of)
                .filter(bin -> Stream.of("initdb", "pg_ctl", "pgbench")
                        .map(bin::resolve)
                        .allMatch(Files::isExecutable))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("The suite mirror needs PostgreSQL. Install it."));
    }
}

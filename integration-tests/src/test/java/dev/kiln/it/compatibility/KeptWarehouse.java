package dev.kiln.it.compatibility;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.it.KilnSpark;
import dev.kiln.it.Programs;
import dev.kiln.loader.queue.Scheduler;
import dev.kiln.metadata.Role;
import dev.kiln.metadata.store.UserRecord;
import dev.kiln.metadata.store.Users;
import dev.kiln.server.access.Authenticator;
import dev.kiln.server.access.Passwords;
import dev.kiln.table.store.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Clock;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;

/** A session on the warehouse of a release, in a directory that also has its file drop. */
final class KeptWarehouse implements AutoCloseable {
    static final Path RELEASES =
            Path.of(System.getProperty("kiln.root"), "integration-tests/src/test/resources/warehouses");
    static final String ARCHIVE = "warehouse.tar.gz";
    static final String ANSWERS = "answers.txt";

    /** A load knows a file by its path, size and time. */
    private static final FileTime FILE_TIME = FileTime.from(Instant.parse("2025-03-04T00:00:00Z"));

    private static final Passwords QUICK = new Passwords(4);

    private final Path drop;
    private final SparkSession spark = KilnSpark.shared().newSession();

    KeptWarehouse(Path directory) throws IOException {
        drop = Files.createDirectories(directory.resolve("drop"));
        spark.conf()
                .set(
                        "spark.sql.catalog." + KilnSpark.CATALOG + ".warehouse",
                        rootIn(directory).toString());
        // Gives the drop one name wherever it is.
        spark.conf().set("fs.viewfs.mounttable.kept.link./drop", drop.toUri().toString());
        spark.conf().set("fs.viewfs.impl.disable.cache", true);
        SparkSession.setActiveSession(spark);
    }

    static Path rootIn(Path directory) {
        return directory.resolve("warehouse");
    }

    static void unpack(Path release, Path directory) throws IOException, InterruptedException {
        Programs.run("tar", "-C", Files.createDirectories(directory), "-xzf", release.resolve(ARCHIVE));
    }

    /** Leaves out the reserve, which is noise and is made again. */
    static void pack(Path directory, Path release) throws IOException, InterruptedException {
        Programs.run(
                "tar",
                "-C",
                directory,
                "--sort=name",
                "--owner=0",
                "--group=0",
                "--numeric-owner",
                "--exclude=vacuum.reserve",
                "-czf",
                release.resolve(ARCHIVE),
                "warehouse");
    }

    /** Runs SQL, or one of the commands that start with a backslash. Only a question has an answer. */
    List<String> run(String step) throws IOException {
        if (step.startsWith("\\")) {
            List<String> words = List.of(step.split(" ", -1));
            return command(words.get(0), words.subList(1, words.size()));
        }
        List<String> rows = rows(step);
        return step.matches("(?s)(SELECT|SHOW|DESCRIBE) .*") ? rows : List.of();
    }

    List<String> rows(String statement) {
        return KilnSpark.rows(spark.sql(statement));
    }

    @Override
    public void close() {
        warehouse().close();
    }

    private List<String> command(String name, List<String> words) throws IOException {
        switch (name) {
            case "\\file" -> {
                Path file = drop.resolve(words.get(0));
                Files.createDirectories(file.getParent());
                Files.setLastModifiedTime(Files.write(file, words.subList(1, words.size())), FILE_TIME);
            }
            case "\\check" -> words.forEach(table -> rows("CALL system.check(table => '" + table + "')"));
            case "\\tick" -> new Scheduler(warehouse().metastore()).tick(ZonedDateTime.parse(words.get(0)));
            case "\\user" -> {
                users().add(words.get(0), QUICK.hash(words.get(1)), false);
                users().grant(words.get(0), words.get(2), Role.MANAGER);
            }
            case "\\login" -> {
                UserRecord user = new Authenticator(warehouse().metastore(), QUICK, Clock.systemUTC())
                        .verify(words.get(0), words.get(1), "test");
                List<String> grants = new ArrayList<>();
                user.grants().forEach((project, role) -> grants.add(project.project() + "|" + role));
                return grants;
            }
            default -> throw new IllegalArgumentException("There is no command " + name);
        }
        return List.of();
    }

    private Users users() {
        return warehouse().metastore().users();
    }

    Warehouse warehouse() {
        return ((InternalCatalog) spark.sessionState().catalogManager().catalog(KilnSpark.CATALOG)).warehouse();
    }
}

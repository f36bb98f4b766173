package dev.kiln.it.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.kiln.it.OtherProcess;
import dev.kiln.it.storage.OwnWarehouse;
import dev.kiln.metadata.store.DatabaseServer;
import dev.kiln.sources.postgres.Subscription;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** While {@code pgbench} runs, loads of its accounts are killed at each side of their commits, and PostgreSQL crashes. */
class MirrorProcessTest extends OwnWarehouse {
    private static final List<String> TABLES = List.of("after_commit", "before_commit");
    private static final String ADVANCE = "EXECUTE ON FUNCTION pg_replication_slot_advance";
    private static final String TOTALS = "aid % 7 AS lot, sum(abalance) AS balance, count(*) AS accounts";

    private final List<Process> started = new ArrayList<>();
    private DatabaseServer server;
    private String url;
    private String schema;

    @BeforeEach
    void fillPostgres() throws Exception {
        server = DatabaseServer.installedPostgres();
        url = server.createDatabase();
        schema = url.replaceFirst(".*?(test\\d+).*", "$1");
        execute(
                "CREATE USER " + schema + " REPLICATION PASSWORD 'mirror'",
                "ALTER SCHEMA " + schema + " OWNER TO " + schema,
                "GRANT CREATE ON DATABASE postgres TO " + schema);
        assertThat(pgbench("-i", "-q").waitFor()).isZero();
    }

    @AfterEach
    void tidy() throws SQLException {
        started.forEach(process -> process.destroyForcibly().onExit().join());
        if (url != null) {
            execute("GRANT " + ADVANCE + " TO PUBLIC");
            TABLES.forEach(table ->
                    sql("DROP MATERIALIZED VIEW IF EXISTS " + table + "_lots", "DROP TABLE IF EXISTS " + table));
        }
    }

    @Test
    void theMirrorAndItsViewEndEqualToTheSource() throws Exception {
        String source = url.replaceFirst("user=.*", "user=" + schema + "&password=mirror");
        spark.conf().set("spark.kiln.secret.bench", source);
        try (OtherProcess other = new OtherProcess(warehouse, "-Dspark.kiln.secret.bench=" + source)) {
            try {
                startTransactions();
                for (String table : TABLES) {
                    create(table, "postgres");
                    load(table);
                    sql("CREATE MATERIALIZED VIEW " + table + "_lots AS SELECT " + TOTALS + " FROM " + table
                            + " GROUP BY aid % 7");
                }
                awaitTransactions();
                haltBeforeConfirming(other, "after_commit");
                haltInClaim(other, "before_commit");
            } finally {
                other.kill();
            }
        }
        inMetastore("DROP TRIGGER endless");
        inMetastore("UPDATE kiln_writers SET heartbeat_at = heartbeat_at - 60000");
        assertThat(TABLES).map(this::loadsOf).containsExactly(2L, 1L);

        for (int crash = 0; crash < 2; crash++) {
            server.crashAndRecover();
            startTransactions();
            TABLES.forEach(this::load);
        }
        started.forEach(process -> process.destroyForcibly().onExit().join());
        await().atMost(Duration.ofMinutes(1))
                .until(() -> select("SELECT 1 FROM pg_stat_activity WHERE application_name = 'pgbench'")
                        .isEmpty());

        create("expected", "jdbc");
        load("expected");
        for (String table : TABLES) {
            load(table);
            assertThat(row("SELECT count(*) FROM " + table)).isEqualTo("100000");
            assertThat(rows("SELECT * FROM expected EXCEPT ALL SELECT * FROM " + table))
                    .isEmpty();
            assertThat(rows("SELECT concat_ws(' ', lot, balance, accounts) FROM " + table + "_lots"))
                    .containsExactlyInAnyOrderElementsOf(
                            select("SELECT concat_ws(' ', lot, balance, accounts) FROM (SELECT " + TOTALS
                                    + " FROM pgbench_accounts GROUP BY 1) t"));
            assertThat(table(table).stored().history())
                    .noneMatch(commit -> commit.parameters().containsKey("copied_because"));
        }
    }

    /** The load commits, is not let confirm its position, and halts as it comes to refresh the view. */
    private void haltBeforeConfirming(OtherProcess other, String table) throws Exception {
        String confirmed = "SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = '"
                + Subscription.nameFor(table(table).stored().id()) + "'";
        List<String> before = select(confirmed);
        execute("REVOKE " + ADVANCE + " FROM PUBLIC");
        Path signal = directory.resolve(table);
        HaltedLoad.startIn(other, table, table, signal);
        await().atMost(Duration.ofMinutes(5)).until(() -> Files.exists(signal));
        assertThat(signal).content().isEmpty();
        assertThat(select(confirmed)).hasSize(1).isEqualTo(before);
        execute("GRANT " + ADVANCE + " TO PUBLIC");
    }

    /** Its parts are on disk, and the transaction that would commit them never ends. */
    private void haltInClaim(OtherProcess other, String table) throws Exception {
        inMetastore("CREATE TRIGGER endless AFTER INSERT ON kiln_claims BEGIN SELECT count(*) FROM"
                + " (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n); END");
        Path signal = directory.resolve(table);
        Path root = Path.of(table(table).stored().root().toString());
        long parts = partsIn(root);
        HaltedLoad.startIn(other, table, table, signal);
        await().atMost(Duration.ofMinutes(5))
                .ignoreExceptions()
                .until(() -> Files.exists(signal) || partsIn(root) > parts);
        assertThat(signal).doesNotExist();
    }

    private static long partsIn(Path root) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return files.filter(file -> file.endsWith("count.txt")).count();
        }
    }

    private long loadsOf(String table) {
        return table(table).stored().history().stream()
                .filter(commit -> commit.operation().equals("LOAD"))
                .count();
    }

    private void create(String table, String format) {
        sql("CREATE TABLE " + table + " TBLPROPERTIES (sourceFormat = '" + format
                + "', source = 'pgbench_accounts', source.url = 'secret:bench')");
    }

    private void load(String table) {
        sql("CALL system.load(table => '" + table + "')");
    }

    private void startTransactions() throws Exception {
        pgbench("-n", "-c", "2", "-R", "300", "-T", "900");
        awaitTransactions();
    }

    private void awaitTransactions() throws SQLException {
        String count = "SELECT count(*) FROM pgbench_history";
        long wanted = Long.parseLong(select(count).get(0)) + 50;
        await().atMost(Duration.ofMinutes(1))
                .until(() -> Long.parseLong(select(count).get(0)) >= wanted);
    }

    private Process pgbench(String... options) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                DatabaseServer.program("pgbench").toString(),
                "-h",
                "127.0.0.1",
                "-p",
                "" + server.port(),
                "-U",
                schema));
        command.addAll(List.of(options));
        command.add("postgres");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(ProcessBuilder.Redirect.DISCARD);
        builder.environment().put("PGPASSWORD", "mirror");
        Process process = builder.start();
        started.add(process);
        return process;
    }

    private void execute(String... statements) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            for (String text : statements) {
                statement.execute(text);
            }
        }
    }

    private List<String> select(String query) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(1));
            }
            return values;
        }
    }
}

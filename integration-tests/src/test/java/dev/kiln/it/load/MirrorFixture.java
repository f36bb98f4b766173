package dev.kiln.it.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sources.postgres.Subscription;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** What the tests of mirrors share: t mirrors the table orders, and a load through JDBC says what it should have. */
abstract class MirrorFixture extends DatabaseFixture {
    static final String MIRROR = "sourceFormat = 'postgres', source = 'orders', source.url = 'secret:shop'";

    /** Text that PostgreSQL stores out of line, and that differs with its argument. */
    static final String LARGE = "(SELECT string_agg(md5(%s || n::text), '') FROM generate_series(1, 300) n)";

    private List<String> earlier = List.of();

    @BeforeEach
    void connectToPostgres() throws SQLException {
        connect(Database.POSTGRESQL);
        earlier = slots();
    }

    @AfterEach
    void releaseSlots() throws SQLException {
        if (url.isEmpty()) {
            return;
        }
        endTransactions();
        readFrom(url);
        sql("DROP NAMESPACE IF EXISTS " + database + " CASCADE");
        assertThat(slots()).isEmpty();
    }

    void mirror(String layout, String... properties) {
        sql("CREATE OR REPLACE TABLE t %s TBLPROPERTIES (%s)"
                .formatted(
                        layout,
                        Stream.concat(Stream.of(MIRROR), Stream.of(properties)).collect(Collectors.joining(", "))));
    }

    /** Loads, and compares. Returns why the load was a new copy, or empty text if it applied changes. */
    String follow(String... arguments) {
        long before = table("t").snapshot().version();
        load(arguments);
        assertEqualToSource("t", "orders");
        return table("t").stored().history().stream()
                .filter(commit -> commit.version() > before)
                .map(commit -> commit.parameters().getOrDefault("copied_because", ""))
                .collect(Collectors.joining());
    }

    private void assertEqualToSource(String mirror, String source) {
        sql(
                "CREATE OR REPLACE TABLE expected (%s) TBLPROPERTIES (sourceFormat = 'jdbc', source = '%s', source.url = 'secret:shop', onError = 'quarantine')"
                        .formatted(
                                CharVarcharUtils.getRawSchema(
                                                spark.table(mirror).schema())
                                        .toDDL(),
                                source),
                "CALL system.load(table => 'expected')");
        assertThat(contents(mirror)).containsExactlyInAnyOrderElementsOf(contents("expected"));
    }

    private List<String> contents(String table) {
        return rows("SELECT * FROM " + table);
    }

    String slot() {
        return Subscription.nameFor(table("t").stored().id());
    }

    /** The slots and publications that this test has made. */
    List<String> slots() throws SQLException {
        return select("SELECT slot_name::text FROM pg_replication_slots UNION ALL"
                        + " SELECT pubname::text FROM pg_publication WHERE pubname LIKE 'kiln%'")
                .stream()
                .filter(name -> !earlier.contains(name))
                .toList();
    }
}

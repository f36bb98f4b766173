package dev.kiln.it.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The SQL endpoint, through Hive's JDBC driver. */
class JdbcTest extends EndpointFixture {
    private static final String MANY = "CREATE TABLE many AS SELECT id FROM range(0, 100000, 1, 1)";
    private static final String ENDLESS = "SELECT sum(a.id * b.id % 7 + c.id) FROM many a, many b, many c";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachRoleBrowsesAndQueriesWhatItMay(boolean tls) throws SQLException {
        String hidden = project + "_hidden";
        sql(
                "CREATE TABLE my_t (n int NOT NULL COMMENT 'c', price decimal(9, 2))",
                "INSERT INTO my_t VALUES (1, 2.5)",
                "CREATE VIEW myxt AS SELECT n FROM my_t");
        sql("CREATE SCHEMA " + hidden, "CREATE TABLE " + hidden + ".my_t (n int)");
        for (String user : List.of("reader", "manager", "admin", "root")) {
            Connection connection = connect(url(tls, database), userName(user), PASSWORD);
            DatabaseMetaData about = connection.getMetaData();
            assertThat(about.getDatabaseProductName()).isEqualTo("Spark SQL");
            assertThat(HiveJdbc.rows(about.getCatalogs())).containsExactly(CATALOG);
            assertThat(HiveJdbc.rows(about.getSchemas(), "TABLE_SCHEM").contains(hidden))
                    .as(user)
                    .isEqualTo(user.equals("root"));
            assertThat(HiveJdbc.rows(about.getTables(null, hidden, "%", null))).hasSize(user.equals("root") ? 1 : 0);
            assertThat(HiveJdbc.rows(
                            about.getTables(null, "db", "MY_T", null), "TABLE_SCHEM", "TABLE_NAME", "TABLE_TYPE"))
                    .containsExactly("db|my_t|TABLE", "db|myxt|VIEW");
            assertThat(HiveJdbc.rows(
                            about.getColumns(CATALOG, database, "my\\_t", null),
                            "COLUMN_NAME",
                            "DATA_TYPE",
                            "TYPE_NAME",
                            "COLUMN_SIZE",
                            "IS_NULLABLE",
                            "REMARKS",
                            "ORDINAL_POSITION"))
                    .containsExactly("n|4|INT|10|NO|c|1", "price|3|DECIMAL(9,2)|9|YES||2");
            assertThat(HiveJdbc.rows(about.getTypeInfo(), "TYPE_NAME")).contains("BIGINT", "ARRAY");
            assertThat(HiveJdbc.rows(about.getFunctions(null, null, "%flect"))).isEmpty();
            assertThat(HiveJdbc.rows(about.getPrimaryKeys(null, "db", "my_t"))).isEmpty();
            assertThat(HiveJdbc.rows(
                            connection, "SELECT db.my_t.price, current_user() FROM db.my_t JOIN myxt USING (n)"))
                    .containsExactly("2.50|" + userName(user));
            if (user.equals("reader")) {
                assertThatThrownBy(() -> HiveJdbc.rows(connection, "DELETE FROM my_t"))
                        .isInstanceOfSatisfying(
                                SQLException.class,
                                e -> assertThat(e.getSQLState()).isEqualTo("42501"))
                        .hasMessageContaining("lacks the role manager");
            } else {
                HiveJdbc.rows(connection, "INSERT OVERWRITE my_t VALUES (1, 2.5)");
            }
        }
        Connection stranger = connect(url(tls, ""), userName("stranger"), PASSWORD);
        assertThat(HiveJdbc.rows(stranger.getMetaData().getColumns(null, null, null, null)))
                .isEmpty();
        assertThatThrownBy(() -> connect(url(tls, database), userName("stranger"), PASSWORD))
                .hasMessageContaining("lacks the role reader");
        assertThatThrownBy(() -> connect(url(tls, ""), userName("reader"), "wrong"))
                .hasMessageContaining("password is wrong");
    }

    @Test
    void valuesKeepTheirTypes() throws SQLException {
        Connection connection = connect(
                url(false, database) + "?spark.sql.session.timeZone=Europe/Moscow", userName("reader"), PASSWORD);
        String values =
                "true, 1Y, 2S, 3, 4L, 0.1F, double('NaN'), 0.00000001BD, 'é\\n', X'00ff', date'0001-01-01', timestamp_micros(1), timestamp_ntz'2025-03-30 03:30:00',"
                        + " INTERVAL 1 DAY, array(1, NULL), map(1.50, 'a\"b'), named_struct('d', date'2025-01-01', 'b', X'01')";
        try (Statement statement = connection.createStatement();
                ResultSet result =
                        statement.executeQuery("SELECT " + values + " UNION ALL SELECT NULL" + ", NULL".repeat(16))) {
            List<String> seen = new ArrayList<>();
            result.next();
            for (int index = 1; index <= 17; index++) {
                Object value = result.getObject(index);
                seen.add(result.getMetaData().getColumnTypeName(index) + " "
                        + (value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : result.getString(index)));
            }
            assertThat(seen)
                    .containsExactly(
                            "boolean true",
                            "tinyint 1",
                            "smallint 2",
                            "int 3",
                            "bigint 4",
                            "float 0.1",
                            "double NaN",
                            "decimal 1E-8",
                            "string é\n",
                            "binary 00ff",
                            "date 0001-01-01",
                            "timestamp 1970-01-01 03:00:00.000001",
                            "timestamp 2025-03-30 03:30:00.0",
                            "string INTERVAL '1' DAY",
                            "array [1,null]",
                            "map {\"1.50\":\"a\\\"b\"}",
                            "struct {\"d\":\"2025-01-01\",\"b\":\"AQ==\"}");
            assertThat(result.getMetaData().getScale(8)).isEqualTo(8);
            assertThat(HiveJdbc.rows(result)).containsExactly("NULL" + "|NULL".repeat(16));
        }
        try (PreparedStatement statement = connection.prepareStatement("SELECT ?, ? + 1, ?")) {
            statement.setString(1, "it's ${env:HOME} ?");
            statement.setLong(2, 41);
            statement.setNull(3, Types.VARCHAR);
            assertThat(HiveJdbc.rows(statement.executeQuery())).containsExactly("it's ${env:HOME} ?|42|NULL");
        }
    }

    @Test
    void aLargeResultComesWholeAndInOrderWhateverThePage() throws SQLException {
        sql("CREATE TABLE t AS SELECT id, IF(id % 9 = 0, NULL, repeat(string(id), 20)) AS s FROM range(150000)");
        Connection connection = connect("reader");
        for (String query : List.of(
                "SELECT * FROM t ORDER BY id",
                "SELECT * FROM t WHERE s LIKE '%' AND id % 1 = 0 AND id + 0 = id ORDER BY id LIMIT 140000 OFFSET 3")) {
            try (Statement statement = connection.createStatement()) {
                statement.setFetchSize(query.contains("LIMIT") ? 1_000_000 : 997);
                assertThat(HiveJdbc.rows(statement.executeQuery(query))).isEqualTo(rows(query));
            }
        }
    }

    @Test
    void aSessionHasItsOwnDatabaseSettingsAndTemporaryViews() throws SQLException {
        sql("CREATE TABLE t AS SELECT 1 AS n");
        Connection one = connect("reader");
        Connection other = connect(url(false, ""), userName("reader"), PASSWORD);
        HiveJdbc.rows(one, "SET TIME ZONE '+05:00'");
        HiveJdbc.rows(one, "CREATE TEMPORARY VIEW mine AS SELECT n, hour(timestamp_seconds(0)) AS h FROM t");
        assertThat(HiveJdbc.rows(one, "TABLE mine")).containsExactly("1|5");
        assertThat(other.getSchema()).isEqualTo(project);
        assertThatThrownBy(() -> HiveJdbc.rows(other, "TABLE t")).hasMessageContaining("[TABLE_OR_VIEW_NOT_FOUND]");
        other.setSchema("db");
        assertThat(HiveJdbc.rows(other, "SHOW TABLES")).containsExactly("db|t|false");
        assertThat(HiveJdbc.rows(other, "SET spark.sql.session.timeZone"))
                .doesNotContain("spark.sql.session.timeZone|+05:00");
    }

    @Test
    void aQueryEndsWhenItIsCancelledOrRunsOutOfTime() throws Exception {
        sql(MANY);
        Connection connection = connect("reader");
        try (Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> statement.executeQuery(ENDLESS)).isInstanceOf(SQLTimeoutException.class);
        }
        awaitNoTask();
        try (Statement statement = connection.createStatement()) {
            FutureTask<Boolean> endless = new FutureTask<>(() -> statement.execute(ENDLESS));
            new Thread(endless).start();
            awaitRunning();
            statement.cancel();
            assertThatThrownBy(endless::get).hasMessageContaining("cancelled");
        }
        awaitNoTask();
        assertThat(HiveJdbc.rows(connection, "SELECT state, client FROM system.queries WHERE query LIKE 'SELECT sum%'"))
                .containsExactly("cancelled|sql", "cancelled|sql");
    }

    @Test
    void usersSeeAndCancelOnlyTheirOwnQueries() throws Exception {
        sql(MANY);
        Connection owner = connect("reader");
        FutureTask<List<String>> endless = new FutureTask<>(() -> HiveJdbc.rows(owner, ENDLESS));
        new Thread(endless).start();
        String id = awaitRunning();
        String cancel = "CALL system.cancel(query_id => '" + id + "')";
        Connection other = connect("admin");
        assertThat(HiveJdbc.rows(other, "SELECT DISTINCT user FROM system.queries"))
                .containsExactly(userName("admin"));
        assertThatThrownBy(() -> HiveJdbc.rows(other, cancel)).hasMessageContaining("no query");
        assertThat(HiveJdbc.rows(connect("root"), "SELECT state FROM system.queries WHERE query_id = '" + id + "'"))
                .containsExactly("running");
        assertThat(HiveJdbc.rows(connect("reader"), cancel)).containsExactly(id + "|cancelled");
        assertThatThrownBy(endless::get).hasMessageContaining("cancelled");
        awaitNoTask();
    }

    @Test
    void aTokenStandsForAPasswordUntilItIsRevoked() throws SQLException {
        String secret = reader.post("/api/v1/tokens", Map.of("name", "dbt", "days", 1))
                .expect(201)
                .get("secret")
                .asText();
        Client script = nobody.with("Authorization", "Bearer " + secret);
        assertThat(script.get("/api/v1/tokens").expect(200).toString())
                .contains("dbt")
                .doesNotContain(secret);
        script.post("/api/v1/tokens", Map.of("name", "more")).expectError(403, "token cannot");
        Connection byToken = connect(url(false, database), userName("reader"), secret);
        assertThatThrownBy(() -> connect(url(false, ""), userName("root"), secret))
                .hasMessageContaining("password is wrong");
        Connection byPassword = connect("manager");
        assertThat(HiveJdbc.rows(byToken, "SELECT 1")).containsExactly("1");
        assertThat(reader.delete("/api/v1/tokens?name=dbt").status()).isEqualTo(204);
        backend().metastore().users().setPasswordHash(userName("manager"), CHEAP.hash("another"));
        script.get("/api/v1/session").expectError(401, "revoked");
        assertThatThrownBy(() -> HiveJdbc.rows(byToken, "SELECT 1")).hasMessageContaining("revoked");
        assertThatThrownBy(() -> HiveJdbc.rows(byPassword, "SELECT 1")).hasMessageContaining("new password");
    }

    private String awaitRunning() {
        return await().atMost(Duration.ofMinutes(1))
                .pollInSameThread()
                .until(
                        () -> rows("SELECT query_id FROM system.queries WHERE state = 'running' AND user = '"
                                + userName("reader") + "' AND ms > 500"),
                        found -> !found.isEmpty())
                .get(0);
    }
}

package dev.kiln.it.catalog;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.it.KilnSpark;
import dev.kiln.metadata.ColumnDescriptor;
import dev.kiln.metadata.StorageType;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.table.store.PinnedTable;
import java.util.List;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Test;

class TableStatementsTest extends KilnSpark {
    private static final String CREATE = "CREATE TABLE t (Id int NOT NULL COMMENT 'the key', ts timestamp_ntz,"
            + " `a b` varchar(5), n struct<x: int COMMENT 'inner'>) USING clickhouse"
            + " PARTITIONED BY (years(ts), months(ts), truncate(2, `a b`)) CLUSTERED BY (id) SORTED BY (ts, `a b`)"
            + " INTO 4 BUCKETS COMMENT 'it\\'s ours' TBLPROPERTIES (primaryKey = 'ts', 'my.note' = 'x')";

    @Test
    void showCreateTableMakesTheSameTable() {
        sql(CREATE, "CREATE TABLE k (`a b` int, c int) TBLPROPERTIES (bucketCol = 'a b, c', bucketNum = 3)");
        sql("CREATE TABLE odd (`a.b` int, `c d` int) PARTITIONED BY (`a.b`, bucket(3, `c d`))");
        for (String name : List.of("t", "k", "odd")) {
            PinnedTable before = table(name);
            String statement = row("SHOW CREATE TABLE " + name);
            sql("DROP TABLE " + name, statement);
            assertThat(table(name).definition()).as(statement).isEqualTo(before.definition());
        }
    }

    @Test
    void describeAndShowGiveTheDefinition() throws AnalysisException {
        sql(CREATE);
        assertThat(rows("DESCRIBE EXTENDED t"))
                .contains("Id|int|the key", "a b|varchar(5)|NULL", "Part 1|months(ts)|", "Comment|it's ours|")
                .contains("Provider|mergetree|", "Type|MANAGED|");
        assertThat(rows("SHOW TBLPROPERTIES t")).containsExactly("my.note|x", "orderByKey|ts,`a b`", "primaryKey|ts");
        assertThat(catalog().loadTable(Identifier.of(new String[0], "t"))).isInstanceOf(ClickHouseTableV2.class);
    }

    @Test
    void theDescriptorFollowsTheLog() {
        sql(CREATE, "INSERT INTO t VALUES (1, NULL, 'x', NULL), (2, NULL, 'x', NULL)");
        PinnedTable table = table("t");
        TableDescriptor descriptor = table.stored()
                .metastore()
                .tables()
                .find(table.name())
                .orElseThrow()
                .descriptor();

        assertThat(descriptor.columns())
                .extracting(ColumnDescriptor::name, ColumnDescriptor::datatype, ColumnDescriptor::comment)
                .containsExactly(
                        tuple("ID", "integer", "the key"),
                        tuple("TS", "timestamp_ntz", null),
                        tuple("A B", "varchar(5)", null),
                        tuple("N", "struct<x:int>", null));
        assertThat(descriptor.partitioning().columns()).containsExactly("ts", "a b");
        assertThat(descriptor.properties()).containsEntry("bucketCol", "Id").containsEntry("bucketNum", "4");
        assertThat(descriptor.storageType()).isEqualTo(StorageType.GLUTEN);
        assertThat(descriptor.location())
                .isEqualTo("file:" + table.stored().root().local());
        assertThat(descriptor.rowCount() + "|" + descriptor.storageSize())
                .isEqualTo(row("SELECT 2, sum(bytes) FROM `t$parts`"));
    }

    @Test
    void existenceClausesAreHonoured() {
        assertRefused("REPLACE TABLE t (id int)", "TABLE_OR_VIEW_NOT_FOUND");
        assertRefused("DROP TABLE t", "TABLE_OR_VIEW_NOT_FOUND");
        sql("DROP TABLE IF EXISTS t", "DROP TABLE IF EXISTS nowhere.t", "CREATE OR REPLACE TABLE t AS SELECT 1 AS id");
        sql("CREATE TABLE IF NOT EXISTS t (other int)", "CREATE TABLE IF NOT EXISTS t AS SELECT 2 AS id");
        assertThat(rows("SELECT id FROM t")).containsExactly("1");

        PinnedTable dropped = table("t");
        sql("DROP TABLE t", "CREATE TABLE t (id int)");
        assertThat(rows("SELECT * FROM t")).isEmpty();
        assertThat(dropped.stored()
                        .root()
                        .local()
                        .resolve(dropped.snapshot().parts().get(0).path()))
                .isNotEmptyDirectory();
    }

    @Test
    void replaceKeepsTheHistory() {
        sql(
                "CREATE TABLE t AS SELECT 1 AS id, timestamp_ntz'2025-01-01' AS ts",
                "INSERT INTO t VALUES (2, NULL)",
                "CREATE OR REPLACE TABLE t PARTITIONED BY (name) AS SELECT string(id) AS name FROM t");
        assertThat(rows("SELECT name FROM t")).containsExactlyInAnyOrder("1", "2");
        sql("REPLACE TABLE t (id int)", "TRUNCATE TABLE t");
        assertThat(rows("SELECT version, operation, rows_added, rows_removed, parts_added FROM `t$history`"))
                .containsExactly(
                        "0|CREATE TABLE|1|0|1",
                        "1|INSERT|1|0|1",
                        "2|REPLACE TABLE|2|2|2",
                        "3|REPLACE TABLE|0|2|0",
                        "4|TRUNCATE|0|0|0");
        assertThat(rows("SELECT committed_at FROM `t$history`")).doesNotHaveDuplicates();
    }

    @Test
    void aDeleteWithoutAConditionEmptiesTheTable() {
        sql("CREATE TABLE t AS SELECT 1 AS id", "DELETE FROM t");
        assertThat(rows("SELECT * FROM t")).isEmpty();
        assertThat(rows("SELECT operation FROM `t$history`")).containsExactly("CREATE TABLE", "DELETE");
    }

    @Test
    void aRepeatedReplaceMustHaveTheSameDefinition() {
        String setId = "SET spark.kiln.write.requestId = r";
        String replace = "CREATE OR REPLACE TABLE t AS SELECT 1 AS id";
        sql(setId, replace, setId, replace, setId);
        assertRefused("CREATE OR REPLACE TABLE t AS SELECT 1 AS other", "different write");
        assertThat(table("t").snapshot().version()).isZero();
    }

    @Test
    void propertiesAndCommentsChangeButTheLayoutDoesNot() {
        sql(
                "CREATE TABLE t TBLPROPERTIES (orderByKey = 'id', 'my.old' = 'x') AS SELECT 1 AS id, 2 AS n",
                "ALTER TABLE t SET TBLPROPERTIES ('my.new' = 'y', preloadedCache = true)",
                "ALTER TABLE t UNSET TBLPROPERTIES ('my.old')",
                "COMMENT ON TABLE t IS 'noted'");
        assertRefused("ALTER TABLE t SET TBLPROPERTIES (orderByKey = 'n')", "written for orderByKey");
        assertRefused("ALTER TABLE t UNSET TBLPROPERTIES (orderByKey)", "written for orderByKey");
        assertRefused("ALTER TABLE t SET TBLPROPERTIES ('my.fine' = '1', sauce = 'x')", "Did you mean source?");

        assertThat(rows("SHOW TBLPROPERTIES t")).containsExactly("my.new|y", "orderByKey|id", "preloadedCache|true");
        assertThat(rows("DESCRIBE EXTENDED t")).contains("Comment|noted|");
        assertThat(rows("SELECT * FROM t")).containsExactly("1|2");
    }

    @Test
    void writeToWorksInEveryMode() throws AnalysisException {
        data(1, "a")
                .writeTo("t")
                .partitionedBy(col("p"), functions.bucket(2, col("id")))
                .create();
        data(2, "b").select("p", "id").writeTo("t").append();
        data(3, "c").write().insertInto("t");
        data(4, "d").write().mode("append").saveAsTable("t");
        data(5, "a").writeTo("t").overwritePartitions();
        data(6, "b").writeTo("t").overwrite(col("p").equalTo("b"));
        assertThat(rows("SELECT id FROM t ORDER BY p")).containsExactly("5", "6", "3", "4");

        data(7, "e").writeTo("t").overwrite(lit(true));
        assertThat(rows("SELECT id FROM t")).containsExactly("7");
        data(8, "f").writeTo("t").tableProperty("orderByKey", "id").replace();
        assertThat(rows("SHOW TBLPROPERTIES t")).containsExactly("orderByKey|id");
        data(9, "g").writeTo("t").using("gluten").createOrReplace();
        assertThat(rows("SELECT id FROM t")).containsExactly("9");
        assertThatThrownBy(() -> data(10, "h").write().mode("overwrite").saveAsTable("t"))
                .hasMessageContaining("format(\"mergetree\")");
        assertThat(rows("SELECT id FROM t")).containsExactly("9");
        data(11, "i").write().format("mergetree").mode("overwrite").saveAsTable("t");
        data(12, "j").write().format("mergetree").partitionBy("p").saveAsTable("saved");
        assertThat(rows("SELECT t.id, saved.id FROM t, saved")).containsExactly("11|12");
        assertThatThrownBy(() -> spark.read().format("mergetree").load("somewhere"))
                .hasMessageContaining("Kiln catalog");
    }

    @Test
    void optionsAreRefusedRatherThanIgnored() {
        sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS id, 'a' AS p");
        assertThatThrownBy(() -> data(2, "b")
                        .write()
                        .option("txnAppId", "nightly")
                        .mode("overwrite")
                        .insertInto("t"))
                .hasMessageContaining("option txnAppId is not supported");
        assertThatThrownBy(() -> data(2, "b")
                        .writeTo("t")
                        .option("userMetadata", "nightly")
                        .createOrReplace())
                .hasMessageContaining("option userMetadata is not supported");
        assertThatThrownBy(() ->
                        spark.read().option("startingVersion", 0).table("t").count())
                .hasMessageContaining("option startingVersion is not supported");
        assertThat(rows("SELECT * FROM t")).containsExactly("1|a");
    }

    @Test
    void metadataTablesDescribePartsAndPartitions() {
        sql(
                "CREATE TABLE t (day date, r string) PARTITIONED BY (months(day), r)",
                "INSERT INTO t VALUES (date'2025-03-01', 'n'), (date'2025-03-02', 'n'), (NULL, '')",
                "INSERT INTO t VALUES (date'2025-03-09', 'n')");
        assertThat(rows("SELECT partition, rows, parts FROM `t$partitions`"))
                .containsExactlyInAnyOrder("day_month=2025-03/r=n|3|2", "day_month=__HIVE_DEFAULT_PARTITION__/r=|1|1");
        sql("SET spark.sql.datetime.java8API.enabled = false");
        assertThat(row("SELECT count(path), count(bucket), sum(rows), min(marks), max(written_at) <= now(), sum(bytes)"
                        + " FROM `t$parts`"))
                .isEqualTo("3|0|4|2|true|" + row("SELECT sum(bytes) FROM `t$partitions`"));
        assertRefused("SELECT * FROM `t$files`", "$parts, $partitions, $history");
        assertRefused("SELECT * FROM `nothing$parts`", "TABLE_OR_VIEW_NOT_FOUND");
        assertRefused("INSERT INTO `t$parts` SELECT * FROM `t$parts`", "does not support");
    }

    private Dataset<Row> data(int id, String partition) {
        return spark.sql("SELECT " + id + " AS id, '" + partition + "' AS p");
    }
}

package dev.kiln.it.schema;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.engine.FileTrees;
import dev.kiln.it.KilnSpark;
import dev.kiln.table.definition.Compatibility;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AlterColumnsTest extends KilnSpark {
    @Test
    void anInsertThatNamesItsColumnsOutlivesAnAddedOne() {
        sql(
                "CREATE TABLE t (id int NOT NULL, p string) PARTITIONED BY (p)",
                "ALTER TABLE t ADD COLUMNS (c char(2) FIRST, s struct<a: array<int>>)",
                "INSERT INTO t (p, ID) VALUES ('a', 1)",
                "INSERT INTO t PARTITION (p = 'b') (id) VALUES (2)",
                "INSERT OVERWRITE t PARTITION (p = 'c') (id, c) VALUES (3, 'x')",
                "WITH four AS (SELECT 4 AS id) INSERT INTO t BY NAME SELECT * FROM four");
        assertRefused("INSERT INTO t (id, p) VALUES (5)", "not enough data columns");
        assertRefused("INSERT INTO t (id, q) VALUES (5, 'a')", "`q` cannot be resolved");
        assertRefused("INSERT INTO t VALUES ('x', 5)", "not enough data columns");
        assertThat(rows("SELECT * FROM t ORDER BY id"))
                .containsExactly("NULL|1|a|NULL", "NULL|2|b|NULL", "x |3|c|NULL", "NULL|4|NULL|NULL");
    }

    @Test
    void columnsAreAddedMovedAndCommentedWithNoRewrite() {
        sql("CREATE TABLE t (id int, v string)", "INSERT INTO t VALUES (1, 'a')");
        List<Part> parts = table("t").snapshot().parts();
        sql(
                "ALTER TABLE t ADD COLUMNS (head int COMMENT 'new' FIRST, mid date AFTER id, tail double)",
                "ALTER TABLE t ALTER COLUMN v COMMENT 'old'",
                "ALTER TABLE t ALTER COLUMN v FIRST",
                "ALTER TABLE t ALTER COLUMN head AFTER tail",
                "ALTER TABLE t DROP COLUMNS IF EXISTS (tail, nothing)",
                "ALTER TABLE t RENAME COLUMN id TO `the id`");

        assertThat(rows("DESCRIBE t"))
                .containsExactly("v|string|old", "the id|int|NULL", "mid|date|NULL", "head|int|new");
        assertThat(rows("SELECT * FROM t")).containsExactly("a|1|NULL|NULL");
        assertThat(table("t").snapshot().parts()).isEqualTo(parts);
        assertThat(rows("SELECT operation FROM `t$history` WHERE version > 1 ORDER BY version"))
                .containsExactly(
                        "ADD COLUMNS", "ALTER COLUMN", "ALTER COLUMN", "ALTER COLUMN", "DROP COLUMNS", "RENAME COLUMN");
        assertThat(rows("SELECT * FROM t WHERE `the id` = 2")).isEmpty();
    }

    @Test
    void oldRowsHaveNullInAnAddedColumnOfAnyType() {
        List<String> values = List.of(
                "true",
                "1Y",
                "2S",
                "3L",
                "1.5F",
                "2.5D",
                "1.25",
                "12345678901234567890.5",
                "'s'",
                "x'00ff'",
                "date'2025-01-02'",
                "timestamp'2025-01-02 03:04:05'",
                "timestamp_ntz'2025-01-02 03:04:05'",
                "interval 3 months",
                "interval 3 days",
                "NULL",
                "array(1, NULL)",
                "map('k', array(1))",
                "named_struct('a', 1, 'b', named_struct('c', 'x'))");
        Dataset<Row> wide = spark.sql(IntStream.range(0, values.size())
                .mapToObj(index -> values.get(index) + " AS c" + index)
                .collect(joining(", ", "SELECT 2 AS id, ", "")));
        sql(
                "CREATE TABLE t AS SELECT 1 AS id",
                "ALTER TABLE t ADD COLUMNS ("
                        + wide.drop("id").schema().asNullable().toDDL() + ")");
        wide.write().insertInto("t");

        List<String> expected =
                List.of("1" + "|NULL".repeat(values.size()), rows(wide).get(0));
        assertThat(rows("SELECT * FROM t ORDER BY id")).isEqualTo(expected);
        assertThat(row("SELECT count(c16), count(c17), count(c18), max(c18.b.c) FROM t"))
                .isEqualTo("1|1|1|x");
        sql("CALL system.optimize(table => 't', full => true)");
        assertThat(rows("SELECT * FROM t ORDER BY id")).isEqualTo(expected);
    }

    @Test
    void oldValuesNeverComeBack() {
        sql(
                "CREATE TABLE t (id int, tag string, `a b` string, x int, y int)",
                "INSERT INTO t VALUES (1, 'old', 'old', 10, 20)",
                "ALTER TABLE t DROP COLUMNS (tag, `a b`)",
                "ALTER TABLE t ADD COLUMNS (TAG string, `a b` string, col_3 string)",
                "ALTER TABLE t RENAME COLUMN x TO z",
                "ALTER TABLE t RENAME COLUMN y TO x",
                "ALTER TABLE t RENAME COLUMN z TO y");
        assertThat(row("SELECT x, y, tag, `a b`, col_3 FROM t WHERE x = 20")).isEqualTo("20|10|NULL|NULL|NULL");

        sql(
                "INSERT INTO t VALUES (2, 1, 2, 'new', 'new', 'new')",
                "ALTER TABLE t DROP COLUMN tag",
                "ALTER TABLE t RENAME COLUMN y TO w",
                "ALTER TABLE t ADD COLUMNS (tag int, y string)");
        assertThat(row("SELECT count(*), count(tag), count(y), sum(w) FROM t")).isEqualTo("2|0|0|11");
    }

    @Test
    void aRestoredDefinitionRetiresTheNamesUsedSince() {
        sql("CREATE TABLE t (id int, back int)");
        TableDefinition old = table("t").definition();
        sql("ALTER TABLE t ADD COLUMNS (Later int, gone int)", "ALTER TABLE t DROP COLUMNS (gone, back)");

        TableDefinition restored = old.restoredAfter(table("t").definition());
        assertThat(restored.columns()).isEqualTo(old.columns());
        assertThat(restored.history().retired()).containsExactly("gone", "later");
        assertThat(Compatibility.accepts(restored, table("t").definition()))
                .as("a writer that lacks the restored column")
                .isFalse();
        assertThat(Compatibility.accepts(restored, old)).isTrue();
    }

    @Test
    void aRenameReachesEveryPropertyAndThePartitioning() {
        sql(
                """
            CREATE TABLE t (k string NOT NULL, d date NOT NULL, v int NOT NULL, del boolean) PARTITIONED BY (months(d))
            TBLPROPERTIES (orderByKey = 'K, d', primaryKey = 'k', bucketCol = 'k', bucketNum = 2, lowCardKey = 'k',
              minmaxIndexKey = 'v,k', setIndexKey = 'k', bloomfilterIndexKey = 'k', mergeMode = 'replacing',
              versionColumn = 'v', deletedColumn = 'del', ttl = 'd + 500 years')""",
                "INSERT INTO t VALUES ('a', date'2025-01-01', 1, false), ('b', date'2025-01-01', 1, false)",
                "ALTER TABLE t RENAME COLUMN k TO `k,``1`",
                "ALTER TABLE t RENAME COLUMN d TO `d + 1`",
                "ALTER TABLE t RENAME COLUMN v TO ver",
                "ALTER TABLE t RENAME COLUMN del TO v",
                "ALTER TABLE t ADD COLUMN note string",
                "INSERT INTO t VALUES ('a', date'2025-01-01', 2, false, 'n'), ('b', date'2025-01-01', 2, true, NULL), ('c', date'1001-01-01', 1, false, NULL)");

        assertThat(rows("SHOW TBLPROPERTIES t"))
                .contains(
                        "orderByKey|`k,``1`,`d + 1`",
                        "primaryKey|`k,``1`",
                        "bucketCol|`k,``1`",
                        "lowCardKey|`k,``1`",
                        "minmaxIndexKey|ver,`k,``1`",
                        "setIndexKey|`k,``1`",
                        "bloomfilterIndexKey|`k,``1`",
                        "versionColumn|ver",
                        "deletedColumn|v",
                        "ttl|`d + 1` + 500 years");
        assertThat(rows("SELECT DISTINCT partition FROM `t$partitions`")).contains("d + 1_month=2025-01");
        assertThat(rows("SELECT `k,``1` FROM t WHERE note IS NULL")).containsExactly("c");
        sql("CALL system.optimize(table => 't', full => true)");
        assertThat(rows("SELECT * FROM t")).containsExactly("a|2025-01-01|2|false|n");
    }

    @Test
    void aDropLeavesTheDictionariesAndIndexesButNotTheKeys() {
        sql("""
            CREATE TABLE t (k int, p int, b int, d date, s string, u string) PARTITIONED BY (p) CLUSTERED BY (b) INTO 2 BUCKETS
            TBLPROPERTIES (orderByKey = 'k', ttl = 'd + 500 years', lowCardKey = 's,u', setIndexKey = 's')""", "INSERT INTO t VALUES (1, 2, 3, NULL, 's', 'u')");
        assertRefused("ALTER TABLE t DROP COLUMNS (s, k)", "k cannot be dropped", "orderByKey");
        assertRefused("ALTER TABLE t DROP COLUMN p", "PARTITIONED BY");
        assertRefused("ALTER TABLE t DROP COLUMN b", "CLUSTERED BY");
        assertRefused("ALTER TABLE t DROP COLUMN d", "Unset ttl first");
        assertThat(table("t").snapshot().version()).isEqualTo(1);

        sql("ALTER TABLE t DROP COLUMN s");
        assertThat(table("t").definition().properties())
                .containsEntry("lowCardKey", "u")
                .doesNotContainKey("setIndexKey");
        assertThat(rows("SELECT * FROM t WHERE u = 'u'")).containsExactly("1|2|3|NULL|u");
    }

    @Test
    void everyPartKeepsAColumn() {
        sql("CREATE TABLE t AS SELECT 1 AS a");
        assertRefused("ALTER TABLE t DROP COLUMN a", "no column left");
        assertRefused("ALTER TABLE t REPLACE COLUMNS (a int, b int)", "would lose every column");
        sql("ALTER TABLE t ADD COLUMN b array<int>");
        assertRefused("ALTER TABLE t DROP COLUMN a", "older than every column", "full => true");
        sql("CALL system.optimize(table => 't', full => true)", "ALTER TABLE t DROP COLUMN a");
        assertThat(row("SELECT count(*), count(b) FROM t")).isEqualTo("1|0");
    }

    @Test
    void aMergeOfLargePartsWritesTheColumnsThatNoneHad() throws IOException {
        sql(
                "CREATE TABLE t AS SELECT repeat('x', 60) AS pad FROM range(0, 200000, 1, 1)",
                IntStream.range(0, 12)
                        .mapToObj(index -> ", c" + index + " int")
                        .collect(joining("", "ALTER TABLE t ADD COLUMNS (s struct<a: int, m: map<int, string>>", ")")),
                "CALL system.optimize(table => 't', full => true)",
                "ALTER TABLE t DROP COLUMN pad");
        assertThat(filesOfParts()).contains("c11.bin");
        assertThat(row("SELECT count(*), count(s), count(s.a), max(c3) FROM t")).isEqualTo("200000|0|0|NULL");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
        ADD COLUMN c int NOT NULL; cannot be NOT NULL
        ALTER COLUMN n TYPE string; does not widen
        ALTER COLUMN k TYPE bigint; bucket of each
        ALTER COLUMN s.a TYPE string; does not widen
        SET TBLPROPERTIES (orderByKey = 'n'); orderByKey
        SET TBLPROPERTIES (primaryKey = 'k'); primaryKey
        SET TBLPROPERTIES (bucketNum = 3); buckets
        UNSET TBLPROPERTIES (bucketCol, bucketNum); buckets
        SET TBLPROPERTIES (lowCardKey = 'n'); lowCardKey
        SET TBLPROPERTIES (mergeMode = 'replacing'); mergeMode
        """)
    void whatNeedsARewriteIsAllowedOnlyWithNoRows(String change, String reason) {
        sql("""
            CREATE TABLE t (k int NOT NULL, v int NOT NULL, n int, s struct<a: int, b: int>)
            TBLPROPERTIES (orderByKey = 'k,v', bucketCol = 'k', bucketNum = 2)""", "INSERT INTO t VALUES (1, 2, 3, NULL)");
        TableDefinition before = table("t").definition();
        assertRefused("ALTER TABLE t " + change, reason);
        assertThat(table("t").definition()).isEqualTo(before);

        sql("TRUNCATE TABLE t", "ALTER TABLE t " + change);
        assertThat(table("t").definition().hasLayoutOf(before)).isFalse();
        sql("INSERT INTO t SELECT 4, 5, 6, NULL"
                + ", 7".repeat(table("t").definition().columns().size() - 4));
        assertThat(rows("SELECT k, v, n FROM t WHERE k = 4")).containsExactly("4|5|6");
    }

    @Test
    void badChangesAreRefusedByName() {
        sql("CREATE TABLE t (id int, n int)", "SET spark.sql.caseSensitive = true");
        assertRefused("ALTER TABLE t ADD COLUMNS (fine int, ID int)", "already has a column ID");
        assertRefused("ALTER TABLE t RENAME COLUMN n TO ID", "already has a column ID");
        assertRefused("ALTER TABLE t ADD COLUMN e struct<>", "column e", "cannot be stored");
        assertRefused("ALTER TABLE t SET TBLPROPERTIES (setIndexKey = 'idd')", "Did you mean id?");
        assertRefused("ALTER TABLE t ALTER COLUMN n SET DEFAULT array(1)", "DEFAULT", "`n`");
        assertThat(table("t").snapshot().version()).isZero();
    }

    @Test
    void fieldsAreRenamedAndTextGrowsLonger() {
        sql(
                "CREATE TABLE t (v varchar(2), c char(2), s array<struct<a: int, b: varchar(1)>>) TBLPROPERTIES (orderByKey = 'v')",
                "INSERT INTO t VALUES ('ab', 'c', array(struct(1, 'x')))",
                "CREATE TABLE u AS SELECT * FROM t");
        for (String table : List.of("t", "u")) {
            for (String change : List.of(
                    "ALTER COLUMN v TYPE varchar(4)",
                    "ALTER COLUMN c TYPE string",
                    "RENAME COLUMN s.element.a TO n",
                    "ALTER COLUMN s.element.b COMMENT 'text'")) {
                sql("ALTER TABLE " + table + " " + change);
            }
            sql("INSERT INTO " + table + " VALUES ('abcd', 'long', array(struct(2, 'y')))");
            assertRefused("INSERT INTO " + table + " VALUES ('abcde', '', NULL)", "4");
            assertThat(rows("SELECT v, c, s[0].n, s[0].b FROM " + table + " ORDER BY v"))
                    .containsExactly("ab|c |1|x", "abcd|long|2|y");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {20_000, 400_000})
    void indexesAreRightOnOldNewAndMergedParts(int count) throws IOException {
        sql(
                "CREATE TABLE t TBLPROPERTIES (orderByKey = 'id', setIndexKey = 'n') AS SELECT id, id DIV 100 AS n, repeat('x', 40) AS pad FROM range(0, "
                        + count + ", 1, 1)",
                "ALTER TABLE t UNSET TBLPROPERTIES (setIndexKey)",
                "ALTER TABLE t ADD COLUMN x bigint",
                "INSERT INTO t VALUES (-1, 90, NULL, 5), (-2, 500000, NULL, 7)",
                "ALTER TABLE t SET TBLPROPERTIES (setIndexKey = 'n,x', minmaxIndexKey = 'x', bloomfilterIndexKey = 'x,n')",
                "INSERT INTO t VALUES (-3, 90, NULL, 6), (-4, 0, NULL, NULL)");
        assertThat(filesOfParts()).contains(count > 100_000 ? "pad.bin" : "data.bin");
        for (String step : List.of(
                "SELECT 1", "ALTER TABLE t DROP COLUMN pad", "CALL system.optimize(table => 't', full => true)")) {
            sql(step);
            assertThat(row("SELECT count(*), sum(x) FROM t WHERE n = 90")).isEqualTo("102|11");
            assertThat(rows("SELECT x FROM t WHERE x IN (5, 6) ORDER BY x")).containsExactly("5", "6");
            assertThat(row("SELECT count(*) FROM t WHERE x IS NULL")).isEqualTo(Integer.toString(count + 1));
            assertThat(row("SELECT count(*), count(x), min(x), avg(x) FROM t")).isEqualTo(count + 4 + "|3|5|6.0");
        }
        assertThat(filesOfParts())
                .contains("skp_idx__minmax_x.idx2", "skp_idx__bloomfilter_n.idx")
                .doesNotContain("pad.bin");

        sql(
                "ALTER TABLE t SET TBLPROPERTIES (minmaxIndexKey = 'n')",
                "CALL system.optimize(table => 't', full => true)");
        assertThat(filesOfParts()).contains("skp_idx__minmax_n.idx2").doesNotContain("skp_idx__minmax_x.idx2");
    }

    @Test
    void columnsWithoutStatisticsAreRightToo() {
        sql(
                IntStream.range(0, 101)
                        .mapToObj(index -> index + " AS c" + index)
                        .collect(joining(", ", "CREATE TABLE t AS SELECT ", "")),
                "ALTER TABLE t ADD COLUMN x int FIRST",
                "INSERT INTO t SELECT 7" + ", NULL".repeat(99) + ", 2147483647, NULL",
                "ALTER TABLE t ALTER COLUMN c100 FIRST",
                "INSERT INTO t SELECT 1" + ", NULL".repeat(101));
        assertThat(row("SELECT count(x), count(c100), sum(c99), sum(coalesce(x, 1)) FROM t"))
                .isEqualTo("1|2|2147483746|9");
        assertThat(rows("SELECT c100 FROM t WHERE x IS NULL AND c100 > 50")).containsExactly("100");
    }

    private List<String> filesOfParts() throws IOException {
        List<String> names = new ArrayList<>();
        for (Part part : table("t").snapshot().parts()) {
            FileTrees.list(table("t").stored().root().local().resolve(part.path()))
                    .forEach(file -> names.add(file.getFileName().toString()));
        }
        return names;
    }
}

package dev.kiln.it.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.it.KilnSpark;
import java.io.File;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefusalsTest extends KilnSpark {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            USING iceberg                                                  | iceberg is not supported
            USING parquet TBLPROPERTIES (mergeMode = 'replacing')          | mergeMode = 'replacing' is not supported with USING parquet
            USING deltalake TBLPROPERTIES (setIndexKey = 'a')              | setIndexKey is not supported with USING delta
            USING delta TBLPROPERTIES (lowCardKey = 's')                   | lowCardKey is not supported with USING delta
            LOCATION '/elsewhere'                                          | LOCATION
            PARTITIONED BY (d)                                             | cannot use d, which is double
            PARTITIONED BY (n)                                             | cannot use n
            PARTITIONED BY (n.x)                                           | nested field n.x
            PARTITIONED BY (hours(day))                                    | It takes a timestamp
            PARTITIONED BY (months(s))                                     | a date or a timestamp
            PARTITIONED BY (weeks(day))                                    | weeks(day) is not supported
            PARTITIONED BY (truncate(0, s))                                | n above 0
            PARTITIONED BY (truncate(2, day))                              | a string or an integer
            PARTITIONED BY (bucket(2, a), bucket(2, s))                    | one set of buckets
            CLUSTERED BY (n) INTO 2 BUCKETS                                | cannot use n
            CLUSTERED BY (a) INTO 100000 BUCKETS                           | from 1 to 99999
            CLUSTERED BY (a) SORTED BY (a) INTO 2 BUCKETS TBLPROPERTIES (orderByKey = 'a') | Keep one
            TBLPROPERTIES (bucketNum = 4)                                  | bucketCol is not
            TBLPROPERTIES (bucketCol = 'a', bucketNum = 'many')            | bucketNum
            TBLPROPERTIES (orderKey = 'a')                                 | Did you mean orderByKey?
            TBLPROPERTIES (orderbykey = 'a')                               | Did you mean orderByKey?
            TBLPROPERTIES (orderByKey = 'days')                            | Did you mean day?
            TBLPROPERTIES (orderByKey = 'a,')                              | names the column ''
            TBLPROPERTIES (orderByKey = 'a, A')                            | names a twice
            TBLPROPERTIES (orderByKey = 'n')                               | cannot use n
            TBLPROPERTIES (orderByKey = 'a,s', primaryKey = 's')           | must be a prefix
            TBLPROPERTIES (primaryKey = 'a')                               | must be a prefix
            TBLPROPERTIES (lowCardKey = 'm')                               | cannot use m
            TBLPROPERTIES (bloomfilterIndexKey = 'm')                      | cannot use m
            TBLPROPERTIES (bloomfilterIndexKey = 'day')                    | cannot use day
            TBLPROPERTIES (setIndexKey = 'n')                              | cannot use n
            TBLPROPERTIES (preloadedCache = 'yes')                         | Use true or false
            TBLPROPERTIES (mergeMode = 'replacing')                        | is not set
            TBLPROPERTIES (ttl = 'day + 1 eon')                            | ttl
            TBLPROPERTIES (sourceFormat = 'csv')                           | source is not
            TBLPROPERTIES (datePartitionFormat = 'yyyy-bb')                | not a date pattern
            TBLPROPERTIES (source = 'x', 'source.password' = 'hunter2')    | holds a secret
            TBLPROPERTIES ('fs.s3a.secret.key' = 'hunter2')                | holds a secret
            """)
    void aBadDefinitionMakesNothing(String clauses, String message) {
        awaitNoTask();
        File tables = catalog().warehouse().root().local().resolve("tables").toFile();
        int before = tables.list().length;

        assertThatThrownBy(() -> sql(
                        "CREATE TABLE t (a int, s string, d double, m decimal, day date, n struct<x: int>) " + clauses))
                .hasMessageContainingAll(database + ".t", message)
                .hasMessageNotContaining("hunter2");
        assertThat(rows("SHOW TABLES")).isEmpty();
        assertThat(tables.list()).hasSize(before);
    }

    @Test
    void badColumnsAndNamesMakeNothing() {
        assertRefused("CREATE TABLE t", "no columns");
        assertRefused("CREATE TABLE t (s struct<>)", "in column s", "cannot be stored");
        assertRefused("CREATE TABLE t AS SELECT map() AS m", "in column m", "cannot be stored");
        assertRefused("CREATE TABLE t AS SELECT make_interval(1, 1, 1) AS i", "interval");
        assertRefused("CREATE TABLE t (a int DEFAULT array(1))", "DEFAULT");
        assertRefused("CREATE TABLE `t$parts` (a int)", "reserved");
        sql("SET spark.sql.caseSensitive = true");
        assertRefused("CREATE TABLE t (a int, A int)", "two columns are named A");
        assertThat(rows("SHOW TABLES")).isEmpty();
    }

    @Test
    void unsupportedStatementsChangeNothing() {
        sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS id, 2 AS p");
        assertRefused("ALTER TABLE t SET LOCATION '/elsewhere'", "LOCATION");
        assertRefused("TRUNCATE TABLE t PARTITION (p = 2)", "partition management");
        assertRefused("DROP TABLE t PURGE", "PURGE is not supported");
        assertRefused("CREATE OR REPLACE TABLE t USING orc AS SELECT 5 AS id", "orc is not supported");
        assertRefused("CREATE MATERIALIZED VIEW v USING parquet AS SELECT id FROM t", "cannot be stored USING parquet");

        assertThat(table("t").snapshot().version()).isZero();
        assertThat(rows("SELECT * FROM t")).containsExactly("1|2");
    }
}

package dev.kiln.it.load;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

class FileFormsTest extends LoadFixture {

    @Test
    void csvFilesOfManyFormsMakeOneTable() throws IOException {
        file("a.csv", "zip,name,day,price,paid\n00123,Zoë,2025-03-25,1234.5,true\n");
        save(
                "b.csv",
                "Export;;;;\r\n;;;;\r\nZIP ;Name;Day;Price;Paid\r\n00123;Zoë;25.03.2025;1.234,5;WAHR\r\n;;;;\r\n",
                UTF_8);
        save("c.tsv", "paid\tprice\tday\tname\tzip\r\nTRUE\t1,234.50\t3/25/2025\tZoë\t00123\r\n", UTF_16);
        gzip("d.csv.gz", "zip|name|day|price|paid\n00123|Zoë|25 Mar 2025|1234,5|true\n");
        createOnFiles("csv", "", "onError = 'quarantine'", "source.keepEmptyRows = 'false'");
        assertThat(spark.table("t").schema().catalogString())
                .isEqualTo("struct<zip:string,name:string,day:date,price:double,paid:boolean>");
        save("e.csv", "Export\n\nzip;name;day;price;paid\n;;;;\n1;\"a\nb\";25.03.2025;free;ja\n", UTF_16);
        load();
        assertThat(rows("SELECT * FROM t")).hasSize(4).containsOnly("00123|Zoë|2025-03-25|1234.5|true");
        assertThat(row("SELECT position FROM `t$rejects`")).endsWith("e.csv, line 5");

        sql("ALTER TABLE t SET TBLPROPERTIES (onError = 'fail')");
        file("f.csv", "zip,name,day,price,paid\n2,x,03/04/2025,\"\",no\n,,,,\n");
        assertRefused(call(INCREMENTAL), "'03/04/2025'", "line 2", "f.csv", "dateFormat to 'd/M/yyyy' or 'M/d/yyyy'");
        sql("ALTER TABLE t SET TBLPROPERTIES (source.dateFormat = 'd/M/yyyy')");
        load(INCREMENTAL);
        assertThat(rows("SELECT * FROM t WHERE name <> 'Zoë' OR name IS NULL"))
                .containsExactly("2|x|2025-04-03|NULL|false");
    }

    @Test
    void jsonFilesOfManyFormsMakeOneTable() throws IOException {
        String plain = "{\"name\": \"Zoë\", \"day\": \"2025-03-25\", \"unit_price\": 1.234}";
        file("a.json", plain);
        save(
                "b.json",
                "[\r\n  {\r\n\"name\": \"Zoë\", \"day\": \"25/03/2025\",\r\n\"Unit Price\": \"1,2340\"}\r\n]",
                UTF_16);
        save("c.json", "\n".repeat(100_000) + plain, UTF_8);
        gzip("d.json", plain + plain);
        createOnFiles("json", "(name string, day date, unit_price decimal(20,3))");
        load();
        assertThat(rows("SELECT * FROM t")).hasSize(5).containsOnly("Zoë|2025-03-25|1.234");
    }

    @Test
    void numbersKeepTheirDigitsAtAnyDepth() {
        file("a.json", "[{\"id\": 9007199254740993, \"x\": 1},\n{\"id\": 0.5, \"x\": 0.5}]");
        createOnFiles("json", "");
        load();
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrder("9007199254740993|1.0", "0.5|0.5");

        file("a.json", """
                {"o": {"v": 0.25, "w": [{"x": 0.1}]}, "e": {}}
                {"o": {"v": 9007199254740993, "w": [{"x": 0.12345678901234567890}], "y": 0.30000000000000004}}
                """);
        createOnFiles("json", "");
        load();
        assertThat(spark.table("t").schema().catalogString())
                .isEqualTo("struct<o:struct<v:string,w:array<struct<x:string>>,y:double>>");
        assertThat(rows("SELECT o.v, o.w[0].x FROM t"))
                .containsExactlyInAnyOrder("0.25|0.1", "9007199254740993|0.12345678901234567890");
        createOnFiles("json", "(o struct<v: decimal(38,2), w: string, y: string>)");
        load();
        assertThat(rows("SELECT o.v, o.w FROM t WHERE o.y IS NOT NULL"))
                .containsExactly("9007199254740993.00|[{\"x\": 0.12345678901234567890}]");
    }

    @Test
    void aStringAmongLongDecimalsNeverLosesItsComma() {
        String numbers = "{\"m\": 12345678901234567.891, \"by\": {\"k\": [\"1234.5\", 2]}}\n".repeat(50);
        file("a.json", numbers + "\n{\"m\": \"1,500\"}\n");
        String columns = "(m decimal(20,3), by map<string,array<decimal(20,3)>>)";
        createOnFiles("json", columns);
        assertRefused(call(), "1,500", "a.json", "decimalSeparator");
        file("a.json", numbers + "{\"m\": 1, \"by\": {\"k\": [\"1,200\"]}}\n");
        createOnFiles("json", columns, "onError = 'quarantine'");
        load();
        assertThat(rows("SELECT * FROM t")).hasSize(50).containsOnly("12345678901234567.891|{k -> [1234.500, 2.000]}");

        file("a.json", "{\"m\": 1.234}\n\n{\"m\": \"1,5\"}\n".repeat(50));
        createOnFiles("json", "(m decimal(20,3))", "source.decimalSeparator = ','");
        spark.conf().set("spark.sql.files.maxPartitionBytes", "500");
        try {
            load();
        } finally {
            spark.conf().unset("spark.sql.files.maxPartitionBytes");
        }
        assertThat(rows("SELECT m, count(*) FROM t GROUP BY m")).containsExactlyInAnyOrder("1.234|50", "1.500|50");

        createOnFiles("json", "(m double)", "source.prefersDecimal = 'true'", "sourceQuery = 'SELECT m FROM source'");
        assertRefused(call(), "1,5", "a.json, line 3");
    }

    @Test
    void bareNanAndInfinityReachADouble() {
        file("a.json", "{\"x\": NaN}\n{\"x\": -Infinity}\n{\"x\": 0.5}\n");
        createOnFiles("json", "(x double)", "sourceQuery = 'SELECT x FROM source'");
        load();
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrder("NaN", "-Infinity", "0.5");
        createOnFiles("json", "(x double)");
        load();
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrder("NaN", "-Infinity", "0.5");
    }

    @Test
    void aDecimalCommaIsNotIgnoredBesideBareFractions() {
        String comma = "source.decimalSeparator = ','";
        file("a.json", "{\"m\": 0.5}\n".repeat(7000) + "{\"m\": \"1,200\"}\n{\"m\": \"1.200\"}\n");
        for (String columns : List.of("(m double)", "(m decimal(10,3))")) {
            createOnFiles("json", columns, comma, "onError = 'quarantine'");
            load();
            assertThat(rows("SELECT DISTINCT CAST(m AS double) FROM t"))
                    .containsExactlyInAnyOrder("0.5", "1.2", "1200.0");
        }
        String last = "{\"m\": \"2\", \"big\": \"1.200\", \"late\": \"1.200\"}\n";
        file("a.json", "{\"m\": 1.125, \"big\": 1.125}\n".repeat(3000) + last);
        createOnFiles("json", "(m double, big decimal(20,3), late double)", comma);
        load();
        assertThat(rows("SELECT DISTINCT * FROM t"))
                .containsExactlyInAnyOrder("1.125|1.125|NULL", "2.0|1200.000|1200.0");
    }

    @Test
    void recordsMayEndInOtherText() {
        Map.of("csv", "m~1.200~", "json", "{\"m\": \"1.200\"}~").forEach((format, text) -> {
            file("a", text);
            createOnFiles(format, "(m double)", "source.decimalSeparator = ','", "source.lineSep = '~'");
            load();
            assertThat(row("SELECT * FROM t")).isEqualTo("1200.0");
        });
    }

    @Test
    void lateTextInOneFileKeepsANewColumnAsWrittenInAll() {
        file("a.csv", "id;x\n1;0,5\n");
        file("b.csv", "id,x\n" + "2,1234567890\n".repeat(6000) + "3,n/a\n");
        createOnFiles("csv", "(id int)", "onSchemaChange = 'add'");
        load();
        assertThat(rows("SELECT DISTINCT * FROM t")).containsExactlyInAnyOrder("1|0,5", "2|1234567890", "3|n/a");
    }

    @Test
    void aNewColumnThatNoTypeHoldsStaysAsWritten() {
        file("a.csv", "id;wide;huge;day;price\n1;0,5;1 200,0;25.03.2025;0,5\n");
        file("b.csv", "id;Wide;huge;day;price\n2;9007199254740993;9999999999999999999;26.03.2025 25:00;2\n");
        for (String columns : List.of("", "(id int)")) {
            for (String onError : List.of("fail", "quarantine")) {
                createOnFiles("csv", columns, "onSchemaChange = 'add'", "onError = '" + onError + "'");
                load();
                assertThat(rows("SELECT * FROM t"))
                        .containsExactlyInAnyOrder(
                                "1|0,5|1 200,0|25.03.2025|0.5",
                                "2|9007199254740993|9999999999999999999|26.03.2025 25:00|2.0");
            }
        }
    }

    @Test
    void rowsOfNullsThatSparkWroteAreNotLostUnasked() {
        String columns = "a int, b string, c double";
        for (String header : List.of("true", "false")) {
            spark.sql("VALUES (NULL, NULL, NULL), (1, 'x', 0.5D), (NULL, NULL, NULL)")
                    .toDF("a", "b", "c")
                    .coalesce(1)
                    .write()
                    .mode("overwrite")
                    .option("header", header)
                    .csv(directory.toString());
            List<String> expected =
                    rows(spark.read().schema(columns).option("header", header).csv(directory.toString()));
            for (String onError : List.of("fail", "quarantine")) {
                createOnFiles(
                        "csv", "(" + columns + ")", "source.header = '" + header + "'", "onError = '" + onError + "'");
                assertRefused(call(), "only separators", "keepEmptyRows", ".csv, line ");
                sql("ALTER TABLE t SET TBLPROPERTIES (source.keepEmptyRows = 'true')");
                load();
                assertThat(rows("SELECT * FROM t")).hasSize(3).containsExactlyInAnyOrderElementsOf(expected);
            }
        }
    }

    @Test
    void aLastRowOfNullsIsNotTakenForPadding() throws IOException {
        spark.sql("VALUES (1, 'x', 7), (NULL, NULL, 7) AS t (a, b, k)")
                .coalesce(1)
                .write()
                .mode("overwrite")
                .option("header", true)
                .partitionBy("k")
                .csv(directory.toString());
        Files.delete(directory.resolve("_SUCCESS"));
        createOnFiles("csv", "(a int, b string, k int)");
        assertRefused(call(), "keepEmptyRows", "line 3");
    }

    @Test
    void anEmptyRowIsNoticedWhereverTasksDivideItsFile() {
        String start = "a,b\n" + "1,x\n".repeat(1100);
        createOnFiles("csv", "(a int, b string)");
        try {
            for (int cut = -3; cut <= 3; cut++) {
                spark.conf().set("spark.sql.files.maxPartitionBytes", start.length() + cut);
                file("a.csv", start + ",\n2,y\n");
                assertRefused(call(), "keepEmptyRows", "a.csv, line 1102");
                file("a.csv", start + ",\n,\n,\n");
                assertRefused(call(), "keepEmptyRows", "a.csv, line 1102");
            }
        } finally {
            spark.conf().unset("spark.sql.files.maxPartitionBytes");
        }
    }

    @Test
    void whatAQueryOnlyPassesOnIntoAStringStaysAsWritten() {
        file("a.csv", "id,price,code,at,ok\n1,1.50,1e5,2025-03-01T10:00:00,TRUE\n");
        createOnFiles(
                "csv",
                "(id bigint, p string, c string, t string, o string)",
                "sourceQuery = 'SELECT id + 1 AS id, p, code AS c, at AS t, ok AS o"
                        + " FROM (SELECT *, price AS p FROM source) WHERE id > 0'");
        load();
        assertThat(row("SELECT * FROM t")).isEqualTo("2|1.50|1e5|2025-03-01T10:00:00|TRUE");

        createOnFiles("csv", "(c string)", "sourceQuery = 'SELECT concat(trim(price), code) AS c FROM source'");
        load();
        assertThat(row("SELECT * FROM t")).isEqualTo("1.501e5");

        file("a.csv", "price,ref\n1.50,1.5\n2.10,2.1\n3.25,0.5\n");
        createOnFiles(
                "csv",
                "(p string)",
                "sourceQuery = 'SELECT price AS p FROM source WHERE ref IN (SELECT price FROM source)'");
        load();
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrder("1.5", "2.1");

        file("a.csv", """
                {"v": 1.50, "n": 9.50, "s": {"a": 1e2, "b": 2}, "l": [0.10], "o": {"k": 1.0}}
                {"v": 2, "n": 10.5}
                """);
        for (String onError : List.of("fail", "quarantine")) {
            createOnFiles(
                    "json",
                    "(v string, n string, s struct<a: string, b: int>, l array<string>, o string)",
                    "sourceQuery = 'SELECT * FROM source ORDER BY n LIMIT 1'",
                    "onError = '" + onError + "'");
            load();
            assertThat(row("SELECT v, n, s.a, s.b, l[0], o FROM t")).isEqualTo("1.50|9.5|1e2|2|0.10|{\"k\": 1.0}");
        }
    }

    @Test
    void aQueryComparesTextWithAnIntegerAsTheNumberThatItSpells() {
        List<String> numbers = List.of(
                "0.5", "-0.5", "0", "1.0", "1e-999999999", "0.30000000000000004444", "01067", "3000000000", "1e30");
        file("a.csv", "v\nn/a\n" + String.join("\n", numbers) + "\n");
        Map<String, IntPredicate> signs =
                Map.of(">", sign -> sign > 0, "<=", sign -> sign <= 0, "=", sign -> sign == 0, "<>", sign -> sign != 0);
        signs.forEach((operator, holds) -> {
            for (long bound : List.of(0L, 1L, 3_000_000_000L)) {
                createOnFiles(
                        "csv",
                        "(w string)",
                        "sourceQuery = 'SELECT w FROM (SELECT v AS w FROM source) WHERE w %s %d'"
                                .formatted(operator, bound));
                load();
                assertThat(rows("SELECT * FROM t"))
                        .containsExactlyInAnyOrderElementsOf(numbers.stream()
                                .filter(text -> holds.test(new BigDecimal(text).compareTo(BigDecimal.valueOf(bound))))
                                .toList());
            }
        });
        createOnFiles(
                "csv",
                "(v string)",
                "sourceQuery = 'SELECT v FROM (SELECT trim(v) AS v FROM source) WHERE coalesce(v, 0) BETWEEN -1 AND 0'");
        load();
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrder("-0.5", "0");
        createOnFiles("csv", "(v string)", "sourceQuery = 'SELECT v FROM source WHERE CAST(v AS int) > 0'");
        load();
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrder("1.0", "01067");
    }

    @Test
    void aQueryGetsNumbersThatNoDoubleHoldsAsDecimals() {
        file("a.json", """
                {"v": 0.30000000000000004444, "o": {"w": 1234567890123456.78}}
                {"v": 10.5, "o": {"w": 0.5}}
                {"v": 9.5}
                """);
        createOnFiles(
                "json",
                "(n int, top double, w decimal(30,2))",
                "sourceQuery = 'SELECT count(*) AS n, max(v) AS top, min(-o.w) AS w FROM source WHERE v > 0'");
        load();
        assertThat(row("SELECT * FROM t")).isEqualTo("3|10.5|-1234567890123456.78");
    }

    @Test
    void linesMayHoldArraysCommentsAndFieldsWithoutValues() {
        file("a.json", """
                [INFO] started
                // A comment
                {"id": 1, "s": {"a": 1, "m": {}, "l": [{}]}}
                [{"id": 2}, {"id": 3}]
                """);
        createOnFiles("json", "", "onError = 'quarantine'", "source.allowComments = 'true'");
        load();
        assertThat(rows("SELECT id, s.a FROM t")).containsExactlyInAnyOrder("1|1", "2|NULL", "3|NULL");
        assertThat(row("SELECT position FROM `t$rejects`")).endsWith("a.json, line 1");
    }

    @Test
    void anEmptyStringAmongOtherValuesMakesAFieldText() {
        file("a.json", """
                {"v": 5, "o": {"w": 0.5}, "s": {"a": 1}}
                {"v": "", "o": {"w": ""}, "s": ""}
                """);
        createOnFiles("json", "");
        load();
        assertThat(rows("SELECT v, o.w, s FROM t")).containsExactlyInAnyOrder("5|0.5|{\"a\": 1}", "||");
    }

    @Test
    void aRepeatedKeyIsOneBadRecord() {
        file("a.json", """
                {"id": 1, "qty": 10, "qty": 20}
                {"id": 2, "qty": 30}
                {"id": 3, "o": {"a": 1, "a": 2}}
                """);
        createOnFiles("json", "");
        assertRefused(call(), "a.json, line 1", "qty twice");
        sql("ALTER TABLE t SET TBLPROPERTIES (onError = 'quarantine')");
        load();
        assertThat(rows("SELECT * FROM t")).containsExactly("2|30");
        assertThat(rows("SELECT position FROM `t$rejects`")).hasSize(2);
    }

    @Test
    void aFieldThatTurnsUpLateFollowsOnSchemaChange() {
        String start = "{\"id\": 1, \"o\": {\"a\": 1}}\n".repeat(1500);
        file("a.json", start + "{\"id\": 1, \"rare\": 1}");
        createOnFiles("json", "(id int, o struct<a: int>)");
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1501|0");
        file("b.json", start + "{\"id\": 2, \"rare\": 2}");
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1501|0");
        file("c.json", start + "{\"id\": 3, \"late\": 0.5}");
        assertRefused(call(INCREMENTAL), "late", "onSchemaChange");
        sql("ALTER TABLE t SET TBLPROPERTIES (onSchemaChange = 'add')");
        load(INCREMENTAL);
        assertThat(rows("SELECT * FROM t WHERE id > 1 ORDER BY id")).containsExactly("2|NULL|NULL", "3|NULL|0.5");
        file("d.json", start + "{\"id\": 4, \"o\": {\"a\": 4, \"b\": 5}}");
        assertRefused(call(INCREMENTAL), "o.b", "d.json, line 1501", "onSchemaChange");
        sql("ALTER TABLE t SET TBLPROPERTIES (onSchemaChange = 'ignore')");
        load(INCREMENTAL);
        assertThat(row("SELECT o.a FROM t WHERE id = 4")).isEqualTo("4");
    }

    @Test
    void aFileThatIsCutShortIsNamed() throws IOException {
        gzip("a.csv.gz", "n\n" + "1234567\n".repeat(100_000));
        byte[] whole = Files.readAllBytes(directory.resolve("a.csv.gz"));
        Files.write(directory.resolve("a.csv.gz"), Arrays.copyOf(whole, whole.length - 20));
        createOnFiles("csv", "(n int)");
        assertRefused(call(), "a.csv.gz", "cut short");
    }

    private void save(String name, String text, Charset charset) throws IOException {
        Files.writeString(directory.resolve(name), text, charset);
    }

    private void gzip(String name, String text) throws IOException {
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(directory.resolve(name)))) {
            out.write(text.getBytes(UTF_8));
        }
    }
}

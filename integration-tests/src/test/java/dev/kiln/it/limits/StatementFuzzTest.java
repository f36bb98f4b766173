package dev.kiln.it.limits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import dev.kiln.server.sql.Statement;
import dev.kiln.server.sql.StatementSplitter;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.execution.SparkSqlParser;
import org.junit.jupiter.api.Test;

class StatementFuzzTest extends KilnSpark {
    private static final List<String> OURS = List.of(
            "CALL system.load(table => 't', start_date => date'2025-01-01', max_rows => 10)",
            "EXPLAIN EXTENDED CALL INTERNAL_CATALOG.`system`.drop_partitions('t', array('😀', NULL, 1 + 2));",
            "call system.optimize(`table` => ?, full => :on) /* a /* b */ */",
            "CREATE OR REPLACE MATERIALIZED VIEW a.v COMMENT 'c' PARTITIONED BY (truncate(4, k)) CLUSTERED BY (k) INTO 4 BUCKETS"
                    + " TBLPROPERTIES (orderByKey = 'k') REFRESH EVERY 10 MINUTES AS SELECT k, count(*) FROM t GROUP BY 1 WITH NO DATA",
            "EXPLAIN CREATE MATERIALIZED VIEW IF NOT EXISTS `v` USING mergetree REFRESH ON COMMIT AS (SELECT 1 FROM t);",
            "REFRESH MATERIALIZED VIEW default.db.v FULL",
            "DROP MATERIALIZED VIEW IF EXISTS v CASCADE",
            "ALTER TABLE db.t SWAP WITH `db`.u",
            "EXPLAIN ANALYZE SELECT 1",
            "SHOW MATERIALIZED VIEWS IN INTERNAL_CATALOG.default.db LIKE 'v*'");
    private static final List<String> SPARKS = List.of(
            "SELECT call, materialized FROM system.calls WHERE a = 'CALL system.load()' -- MATERIALIZED VIEW",
            "CREATE OR REPLACE VIEW materialized AS SELECT 1 AS call",
            "CREATE TABLE materialized (call int) COMMENT 'view'",
            "EXPLAIN FORMATTED SELECT /*+ call(1) */ `materialized` FROM t",
            "REFRESH materialized",
            "REFRESH TABLE materialized.view",
            "DROP VIEW IF EXISTS materialized",
            "SHOW VIEWS IN materialized LIKE 'call*'",
            "SET spark.call=materialized view",
            "CALL other.load(1)");
    private static final List<String> CALLS = List.of(
            "load('t', start_date => '2025-01-01', end_date => '2025-01-03 00:00:00', dry_run => true)",
            "load('t', partitions => array('2025-01-01', '2025-01-02'), request_id => 'a 1', dry_run => true)",
            "load('t', incremental => true, max_rows => 5, dry_run => true)",
            "drop_partitions('t', array('2024-01-01', NULL))",
            "optimize('t', full => true)",
            "rebuild('t', batch_rows => 5, max_batches => 1, max_runtime => '1 hour', if_older_than => '30 days')",
            "rebuild('t', order_by => 'k, `d`', partition_by => 'truncate(2, k)', bucket_by => 'k INTO 2 BUCKETS')",
            "vacuum('t', retain_hours => 24, dry_run => true)",
            "restore('t', version => 0)",
            "check('t')",
            "preload('t', columns => 'k,d')",
            "refresh('t')",
            "cancel('00000000-0000-0000-0000-000000000000')");

    /** Whatever has none of this is certainly not Kiln's. */
    private static final Pattern MAY_BE_OURS =
            Pattern.compile("(?isu)CALL.*system|MATERIALIZED.*VIEW|SWAP|LIKE|ANALYZE");

    /** Spark parses these, and Kiln runs them if they turn out to name something of its own. */
    private static final Pattern TAKEN_OVER =
            Pattern.compile("plan '?(CreateView|AlterViewAs|DropView|ShowViews|ShowColumns"
                    + "|ShowTable|CreateTableLike|Analyze|SetViewProp|RenameTable|ShowPartitions|DropPartitions)");

    @Test
    void kilnsStatementsFailOnlyWithItsErrorsAndOthersGetWhatSparkGives() {
        ParserInterface kiln = spark.sessionState().sqlParser();
        ParserInterface plain = new SparkSqlParser();
        Fuzzer.run(1500, fuzzer -> {
            String text = fuzzer.mutate(fuzzer.oneIn(3) ? SPARKS : OURS);
            String expected = outcome(plain, text);
            // Spark 4 parses any CALL.
            boolean sparks = expected.startsWith("plan") && !expected.contains("UnresolvedProcedure");
            if (TAKEN_OVER.matcher(expected).lookingAt()) {
                fuzzer.attemptSql(text, () -> kiln.parsePlan(text));
            } else if (sparks || !MAY_BE_OURS.matcher(text).find()) {
                assertThat(outcome(kiln, text)).as(text).isEqualTo(expected);
            } else if (!outcome(kiln, text).equals(expected)) {
                fuzzer.attemptSql(text, () -> kiln.parsePlan(text));
            }
        });
    }

    @Test
    void proceduresRefuseBadArgumentsWithKilnsErrors() {
        sql(
                "CREATE TEMPORARY VIEW src AS SELECT 1 AS k, date'2025-01-01' AS d WHERE false",
                "CREATE TABLE t (k int, d date) PARTITIONED BY (days(d)) TBLPROPERTIES (source = 'src', cursorColumn = 'k')");
        Fuzzer.run(40, fuzzer -> {
            String call = fuzzer.pick(CALLS);
            // The table stays, since a vacuum without one would reach other tests' tables.
            int kept = call.contains("'t'") ? call.indexOf("'t'") + 3 : call.indexOf('(') + 1;
            String text = "CALL system." + call.substring(0, kept)
                    + fuzzer.mutate(List.of(call.substring(kept, call.length() - 1))) + ")";
            fuzzer.attemptSql(text, () -> sql(text));
            String named = "CALL system.check('" + fuzzer.mutate(List.of("default.db.`none`", "`t$parts`")) + "')";
            fuzzer.attemptSql(named, () -> sql(named));
        });
    }

    @Test
    void aScriptHasTheSameStatementsHoweverItArrives() {
        List<String> scripts = List.of(
                "select 'a;', \"b,;\", `c;` , r'\\' ;\n-- it's, ;\n select /* a, /* ; */ ,; */ 1,\n2; , x",
                "/*+ a(1,';'); */ ;;\r\n select '😀\\'',\n/* , */ 3 -- \\\n ;\n; select 1,");
        Fuzzer.run(1000, fuzzer -> {
            String script = fuzzer.mutate(scripts);
            assertThat(split(script, fuzzer.pick(List.of(1, 2, 7))))
                    .as(script)
                    .isEqualTo(split(script, script.length()));
        });
    }

    private static List<Statement> split(String script, int pieceLength) {
        StatementSplitter splitter = new StatementSplitter();
        List<Statement> statements = new ArrayList<>();
        for (int start = 0; start < script.length(); start += pieceLength) {
            statements.addAll(splitter.add(script.substring(start, Math.min(script.length(), start + pieceLength))));
        }
        splitter.unfinished().ifPresent(statements::add);
        return statements;
    }

    private static String outcome(ParserInterface parser, String text) {
        try {
            return "plan " + parser.parsePlan(text).toString().replaceAll("#\\d+", "");
        } catch (Exception e) {
            return e.toString();
        }
    }
}

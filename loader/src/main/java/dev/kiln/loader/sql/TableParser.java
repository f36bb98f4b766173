package dev.kiln.loader.sql;

import dev.kiln.catalog.TableTarget;
import dev.kiln.catalog.queries.QueryProfile;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.loader.table.CreateLike;
import dev.kiln.loader.table.SwapTables;
import dev.kiln.maintenance.recovery.Undrop;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.StructType;

/** Parses the statements about tables that Spark lacks, or has only for its own catalog. */
final class TableParser {
    /** No such statement is without one of these. */
    static final String[] KEYWORDS = {"UNDROP", "SWAP", "LIKE", "ANALYZE"};

    private static final Pattern STATISTICS = Pattern.compile("(?is)TABLES?\\b.*\\bCOMPUTE\\s+STATISTICS\\b.*");

    private final SparkSession spark;
    private final Tokens tokens;
    private final ParserInterface next;

    TableParser(SparkSession spark, String text, ParserInterface next) {
        this.spark = spark;
        this.tokens = new Tokens(text);
        this.next = next;
    }

    /** Empty unless the text is one of them, and about a Kiln catalog. */
    Optional<KilnStatement> parse() throws ParseException {
        if (tokens.skip("UNDROP")) {
            return undrop();
        }
        if (tokens.skip("ALTER")) {
            return tokens.skip("TABLE") ? swap() : Optional.empty();
        }
        if (tokens.skip("CREATE")) {
            return tokens.skip("TABLE") ? createLike() : Optional.empty();
        }
        return tokens.skip("EXPLAIN") && tokens.skip("ANALYZE") ? explainAnalyze() : Optional.empty();
    }

    private Optional<KilnStatement> undrop() throws ParseException {
        tokens.claim();
        String example = "UNDROP TABLE db.events, with one table's name";
        if (!tokens.skip("TABLE")) {
            throw mistake(example);
        }
        return target(lastName(example))
                .map(table -> KilnStatement.withoutResult(
                        "UNDROP TABLE " + table, Footprint.changing(table), session -> new Undrop(table).run()));
    }

    private Optional<KilnStatement> swap() throws ParseException {
        String first = tokens.takeName();
        Optional<TableTarget> found = tokens.skip("SWAP") ? target(first) : Optional.empty();
        if (found.isEmpty()) {
            return Optional.empty();
        }
        String example = "ALTER TABLE orders SWAP WITH orders_new";
        if (!tokens.skip("WITH")) {
            throw mistake(example);
        }
        TableTarget one = found.get();
        TableTarget other = target(lastName(example))
                .filter(table -> table.catalog().warehouse() == one.catalog().warehouse())
                .orElseThrow(() -> ErrorCode.INVALID_NAME.error(
                        "Cannot swap " + one + " with a table of another catalog. Copy that into this one first."));
        return Optional.of(KilnStatement.withoutResult(
                "ALTER TABLE " + one + " SWAP WITH " + other,
                Footprint.changing(one, other),
                session -> new SwapTables(one, other).run()));
    }

    private Optional<KilnStatement> createLike() throws ParseException {
        String name = tokens.takeName();
        boolean skipExisting = name.equalsIgnoreCase("IF") && tokens.skip("NOT") && tokens.skip("EXISTS");
        name = skipExisting ? tokens.takeName() : name;
        Optional<TableTarget> found = tokens.skip("LIKE") ? target(name) : Optional.empty();
        if (found.isEmpty()) {
            return Optional.empty();
        }
        String example = "USING parquet TBLPROPERTIES (orderByKey = 'day')";
        if (tokens.atEnd()) {
            throw mistake("CREATE TABLE orders_new LIKE orders");
        }
        String model = tokens.takeName();
        TableClauses clauses = TableClauses.parse(tokens.rest(), next, example)
                .filter(given -> given.partitioning().isEmpty())
                .orElseThrow(() -> ErrorCode.UNSUPPORTED_OPTION.error(
                        "CREATE TABLE ... LIKE takes only USING, COMMENT and TBLPROPERTIES. Leave the rest out."));
        CreateLike create = new CreateLike(
                found.get(),
                ScalaInterop.list(next.parseMultipartIdentifier(model)),
                clauses.properties(),
                skipExisting);
        return Optional.of(KilnStatement.withoutResult(
                "CREATE TABLE " + found.get() + " LIKE " + model,
                Footprint.changing(found.get())
                        .running("TABLE " + model)
                        .setting(clauses.properties().keySet()),
                create::run));
    }

    /** {@code EXPLAIN ANALYZE TABLE t COMPUTE STATISTICS} is Spark's. */
    private Optional<KilnStatement> explainAnalyze() throws ParseException {
        String query = tokens.rest();
        if (STATISTICS.matcher(query).matches()) {
            return Optional.empty();
        }
        LogicalPlan parsed = next.parsePlan(query);
        return Optional.of(new KilnStatement(
                "EXPLAIN ANALYZE",
                StructType.fromDDL("plan string"),
                new Footprint(List.of(), List.of(), List.of(query), Set.of()),
                session -> List.of(RowFactory.create(QueryProfile.of(session, parsed)))));
    }

    private String lastName(String example) {
        if (tokens.atEnd()) {
            throw mistake(example);
        }
        String name = tokens.takeName();
        if (!tokens.skipToEnd()) {
            throw mistake(example);
        }
        return name;
    }

    private Optional<TableTarget> target(String name) throws ParseException {
        return TableTarget.ifInternal(spark, ScalaInterop.list(next.parseMultipartIdentifier(name)));
    }

    private static KilnException mistake(String example) {
        return ErrorCode.INVALID_SQL.error("Syntax error. Write it like " + example + ".");
    }
}

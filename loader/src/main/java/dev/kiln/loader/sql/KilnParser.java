package dev.kiln.loader.sql;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.compat.ExtendingParser;
import dev.kiln.compat.RowChangeGuard;
import dev.kiln.compat.SparkLine;
import dev.kiln.compat.StatementText;
import dev.kiln.compat.ThriftServerGuard;
import dev.kiln.compat.failure.Failure;
import dev.kiln.error.ErrorCode;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.internal.VariableSubstitution;

/** Takes the statements that are Kiln's, and passes all other text on unchanged. */
public final class KilnParser extends ExtendingParser {
    private final SparkSession spark;

    public KilnParser(SparkSession spark, ParserInterface next) {
        super(next);
        this.spark = spark;
    }

    /** A {@link CallCommand} or its {@code EXPLAIN} on every line of Spark. Empty unless the text calls a procedure of Kiln's. */
    public static Optional<LogicalPlan> parseCall(SparkSession spark, String text, ParserInterface expressions)
            throws ParseException {
        return StringUtils.containsIgnoreCase(text, "CALL")
                ? new CallParser(new VariableSubstitution().substitute(text), expressions)
                        .parse(() -> spark.sessionState().catalogManager())
                : Optional.empty();
    }

    @Override
    protected Optional<LogicalPlan> parseOwn(String text) throws ParseException {
        return parseWithoutText(text).map(plan -> StatementText.attach(plan, text));
    }

    private Optional<LogicalPlan> parseWithoutText(String text) throws ParseException {
        ThriftServerGuard.openIfOutOfSight(spark, InternalCatalog.class);
        try {
            if (StringUtils.containsAnyIgnoreCase(text, TableParser.KEYWORDS)) {
                Optional<KilnStatement> statement =
                        new TableParser(spark, new VariableSubstitution().substitute(text), next).parse();
                if (statement.isPresent()) {
                    return statement.map(StatementCommand::new);
                }
            }
            Optional<LogicalPlan> call = parseCall(spark, text, next);
            if (call.isPresent()) {
                // Spark 4 parses it again, and asks the catalog for the procedure. It has been held to Kiln's limits by
                // now.
                return SparkLine.isAtLeast4() ? Optional.empty() : call;
            }
            return StringUtils.containsIgnoreCase(text, "MATERIALIZED")
                    ? new ViewParser(spark, new VariableSubstitution().substitute(text), next).parse()
                    : Optional.empty();
        } catch (StackOverflowError e) {
            throw ErrorCode.INVALID_SQL.error(Failure.TOO_DEEP, e);
        }
    }

    @Override
    protected LogicalPlan finish(LogicalPlan parsed) {
        SparkStatements statements = new SparkStatements(spark, parsed);
        return statements
                .take()
                .map(statement -> StatementText.carry(parsed, new StatementCommand(statement)))
                .orElseGet(() -> RowChangeGuard.guard(statements.withDatabaseInFull(), InternalCatalog.class, spark));
    }
}

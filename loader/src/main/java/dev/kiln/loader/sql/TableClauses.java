package dev.kiln.loader.sql;

import dev.kiln.compat.CommandNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.runtime.SqlFragments;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedTableSpec;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;

/** The clauses of {@code CREATE TABLE} within one of Kiln's statements. The comment and the format are among the properties. */
record TableClauses(List<Transform> partitioning, Map<String, String> properties) {
    /** Empty if they have columns, a location or another clause that Kiln does not take. */
    static Optional<TableClauses> parse(String text, ParserInterface parser, String example) {
        LogicalPlan parsed;
        try {
            parsed = SqlFragments.parse("CREATE TABLE v " + text, parser::parsePlan);
        } catch (ParseException e) {
            throw ErrorCode.INVALID_SQL.error(
                    "The clauses after the name cannot be read: "
                            + e.getSimpleMessage().replaceFirst(";? line \\d+ pos \\d+$", "") + " Write them like "
                            + example,
                    e);
        }
        if (!(parsed instanceof CreateTable table && table.tableSpec() instanceof UnresolvedTableSpec spec)
                || !table.tableSchema().isEmpty()
                || spec.location().isDefined()
                || spec.serde().isDefined()
                || CommandNodes.hasNewClauses(spec)
                || !spec.optionExpression().options().isEmpty()) {
            return Optional.empty();
        }
        Map<String, String> properties = new TreeMap<>(ScalaInterop.asJava(spec.properties()));
        ScalaInterop.optional(spec.comment())
                .ifPresent(comment -> properties.put(TableProperty.COMMENT.key(), comment));
        ScalaInterop.optional(spec.provider())
                .ifPresent(provider -> properties.put(TableCatalog.PROP_PROVIDER, provider));
        return Optional.of(new TableClauses(ScalaInterop.list(table.partitioning()), properties));
    }
}

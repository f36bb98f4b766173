package dev.kiln.loader.view;

import dev.kiln.catalog.ExpandPlainViews;
import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.SourceNames;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.Trees;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.derived.PlainViewDefinition;
import dev.kiln.table.derived.PlainViewDefinition.BoundName;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.views.definition.PlainView;
import dev.kiln.views.definition.ViewSettings;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** What a statement says of a plain view. {@code columns} is empty if the query names them. */
public record PlainViewDraft(String query, List<Column> columns, Map<String, String> properties) {
    public record Column(String name, Optional<String> comment) {}

    /** Binds the query's names and settings as they are in this session. */
    PlainView define(SparkSession spark, InternalCatalog catalog, TableName name) {
        Map<String, String> owned = new TreeMap<>(properties);
        owned.putIfAbsent(TableProperty.OWNER.key(), KilnSettings.userOf(spark));
        PlainViewDefinition untyped = new PlainViewDefinition(
                query,
                PlainView.namesIn(spark, query).stream()
                        .map(spelling -> bind(spark, catalog, spelling))
                        .toList(),
                ViewSettings.of(spark),
                new StructType(),
                List.of(),
                owned);
        LogicalPlan analysed = new ExpandPlainViews(spark).queryOf(catalog, new PlainView(name, untyped));
        if (Trees.nodes(analysed).flatMap(Trees::expressionsOf).anyMatch(PlainViewDraft::isOfSession)) {
            throw ErrorCode.INVALID_VIEW.error(
                    "Its query uses a function or a variable that a user has defined, which other sessions may lack. Write it without.");
        }
        List<Attribute> output = Trees.output(analysed);
        return new PlainView(
                name,
                untyped.withColumns(
                        schemaOf(output), output.stream().map(Attribute::name).toList()));
    }

    private static BoundName bind(SparkSession spark, InternalCatalog catalog, List<String> spelling) {
        SourceNames names = new SourceNames(spark);
        if (names.isTemporaryView(spelling)) {
            throw ErrorCode.INVALID_VIEW.error("Its query reads the temporary view " + String.join(".", spelling)
                    + ", which other sessions lack. Make that a view of the catalog first.");
        }
        List<String> full = names.table(spelling);
        boolean isOwn = full.get(0).equals(catalog.name());
        return new BoundName(spelling, isOwn ? full.subList(1, full.size()) : full, isOwn);
    }

    private static boolean isOfSession(Expression expression) {
        return Catalyst.isUserDefined(expression) || expression.nodeName().equals("VariableReference");
    }

    private StructType schemaOf(List<Attribute> output) {
        if (!columns.isEmpty() && columns.size() != output.size()) {
            throw ErrorCode.INVALID_VIEW.error("It lists " + columns.size() + " columns, and its query gives "
                    + output.size() + ". List a name for each.");
        }
        StructType schema = new StructType();
        Set<String> taken = new HashSet<>();
        for (Attribute value : output) {
            Column column = columns.isEmpty() ? new Column(value.name(), Optional.empty()) : columns.get(schema.size());
            if (!taken.add(Names.key(column.name()))) {
                throw ErrorCode.INVALID_VIEW.error("It has two columns named " + column.name()
                        + ", and names match ignoring case. Name one otherwise, with AS.");
            }
            StructField field =
                    DataTypes.createStructField(column.name(), value.dataType().asNullable(), true);
            schema = schema.add(column.comment().map(field::withComment).orElse(field));
        }
        return schema;
    }
}

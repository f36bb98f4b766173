package dev.kiln.sources;

import dev.kiln.error.ErrorCode;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.spelling.SourceForm;
import dev.kiln.table.definition.InferredColumns;
import dev.kiln.table.definition.PropertyChecks;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * What a new table takes from its source.
 *
 * @param learnt the properties that record the form of its files, which types were only inferred, and its key
 */
public record SourceSchema(StructType columns, Map<String, String> learnt) {
    /** The source's columns, except that those declared have their declared type. */
    public static SourceSchema of(SparkSession spark, SourceSpec spec, StructType declared) {
        SourceRows rows = Faults.tracing(
                        spec, traced -> SourceRows.peek(spark, spec, new Typing(declared, true).withTrace(traced)))
                .orElseThrow(() -> ErrorCode.SOURCE_SCHEMA_MISMATCH.error("The source " + spec.location()
                        + " is empty, so it does not say what its columns are. List them."));
        List<String> names = rows.columnNames();
        StructType found = rows.typesOf(names);
        Typing source = new Typing(found, false);
        for (String name : declared.fieldNames()) {
            if (source.declared(name).isEmpty()) {
                throw ErrorCode.SOURCE_SCHEMA_MISMATCH.error("The source has no column " + name + ". Did you mean "
                        + PropertyChecks.nearest(name, names) + "?");
            }
        }
        Typing given = new Typing(declared, false);
        Map<String, String> learnt = new TreeMap<>(rows.form().toProperties());
        learnt.putAll(keyOf(spark, spec));
        learnt.putAll(InferredColumns.adding(
                Map.of(),
                rows.inferredAmong(names.stream()
                        .filter(name -> given.declared(name).isEmpty())
                        .toList())));
        return new SourceSchema(
                new StructType(Arrays.stream(found.fields())
                        .map(field -> given.declared(field.name())
                                .orElseGet(() -> DataTypes.createStructField(
                                        field.name(), field.dataType().asNullable(), true)))
                        .toArray(StructField[]::new)),
                learnt);
    }

    /** The {@code uniqueKey} for a mirror that names none. Nothing for any other table. */
    public static Map<String, String> keyOf(SparkSession spark, SourceSpec spec) {
        if (!spec.isMirrored() || spec.fillsKeyedTable()) {
            return Map.of();
        }
        List<String> key = spec.hidingSecrets(spark, new PostgresSource(spark, spec, Optional.empty())::key);
        return Map.of(
                TableProperty.UNIQUE_KEY.key(),
                key.stream().map(QuotingUtils::quoteIfNeeded).collect(Collectors.joining(",")));
    }

    /** What a table that is defined anew on the same source keeps. */
    public static SourceSchema keptBy(TableDefinition table) {
        Map<String, String> learnt =
                new TreeMap<>(SourceForm.in(table.properties()).toProperties());
        learnt.putAll(InferredColumns.adding(table.properties(), new StructType()));
        return new SourceSchema(table.schema(), learnt);
    }

    /** The table's properties. Those that its definition gives win. */
    public Map<String, String> addedTo(Map<String, String> given) {
        Map<String, String> properties = new TreeMap<>(learnt);
        properties.putAll(given);
        return properties;
    }
}

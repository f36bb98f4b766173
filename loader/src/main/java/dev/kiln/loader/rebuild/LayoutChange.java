package dev.kiln.loader.rebuild;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.table.definition.Layout;
import dev.kiln.table.definition.Retyping;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TransformSpec;
import dev.kiln.table.runtime.SqlFragments;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructType;

/** What a user asks of a new layout, as text. What is absent stays as it is, and what is blank is taken away. */
public record LayoutChange(
        Optional<String> orderBy,
        Optional<String> partitionBy,
        Optional<String> bucketBy,
        Optional<String> columnTypes,
        Optional<String> uniqueKey) {
    public static final LayoutChange NONE = new LayoutChange(Optional.empty(), Optional.empty(), Optional.empty());

    private static final Pattern INTO_BUCKETS =
            Pattern.compile("(?is)\\(?(.+?)\\)?\\s*\\bINTO\\s+(\\d{1,9})\\s+BUCKETS");
    private static final String PARTITIONS =
            "Write what PARTITIONED BY takes, such as 'months(ts), region', or '' for no partitions";
    private static final String BUCKETS =
            "Write it like 'origin INTO 8 BUCKETS' or 'bucket(8, origin)', or '' for no buckets";

    public LayoutChange(Optional<String> orderBy, Optional<String> partitionBy, Optional<String> bucketBy) {
        this(orderBy, partitionBy, bucketBy, Optional.empty(), Optional.empty());
    }

    TableDefinition applyTo(TableDefinition table) {
        try {
            Layout layout = Layout.of(table);
            if (orderBy.isPresent()) {
                layout = layout.sortedBy(orderBy.get(), table);
            }
            if (partitionBy.isPresent()) {
                layout = layout.partitionedBy(partitions(partitionBy.get()), table);
            }
            if (bucketBy.isPresent()) {
                layout = layout.bucketedBy(buckets(bucketBy.get()), table);
            }
            if (uniqueKey.isPresent()) {
                layout = layout.keyedBy(uniqueKey.get(), table);
            }
            Retyping retyping =
                    columnTypes.map(text -> Retyping.of(types(text), table)).orElse(Retyping.NONE);
            return retyping.changes(table)
                    ? retyping.applyTo(table, layout, UUID.randomUUID().toString())
                    : layout.applyTo(table);
        } catch (KilnException e) {
            throw e.code()
                    .error(
                            "The new layout is refused: " + e.getMessage()
                                    + (e.getMessage().endsWith("?") ? "" : "."),
                            e);
        }
    }

    private static StructType types(String text) {
        KilnException refusal = ErrorCode.INVALID_ARGUMENT.error("column_types cannot be '" + text
                + "'. Write only names and types, such as 'id string, amount decimal(18,2)'");
        try {
            StructType columns = SqlFragments.parse(text, new CatalystSqlParser()::parseTableSchema);
            if (Arrays.stream(columns.fields())
                    .anyMatch(column -> !column.nullable() || !column.metadata().equals(Metadata.empty()))) {
                throw refusal;
            }
            return columns;
        } catch (ParseException e) {
            throw refusal;
        }
    }

    private static List<TransformSpec> partitions(String text) {
        return transforms(text)
                .filter(fields -> fields.stream().noneMatch(TransformSpec::isBucket))
                .orElseThrow(() -> ErrorCode.INVALID_ARGUMENT.error(
                        "partition_by cannot be '" + text + "'. " + PARTITIONS + ". Buckets go in bucket_by"));
    }

    private static List<TransformSpec> buckets(String text) {
        Matcher clause = INTO_BUCKETS.matcher(text.strip());
        return transforms(clause.matches() ? "bucket(" + clause.group(2) + ", " + clause.group(1) + ")" : text)
                .filter(found -> found.size() <= 1 && found.stream().allMatch(TransformSpec::isBucket))
                .orElseThrow(() -> ErrorCode.INVALID_ARGUMENT.error("bucket_by cannot be '" + text + "'. " + BUCKETS));
    }

    /** Spark parses transforms only within a statement. Empty if the text is anything more than a list of them. */
    private static Optional<List<TransformSpec>> transforms(String text) {
        if (text.isBlank()) {
            return Optional.of(List.of());
        }
        // The session's parser would fill in ${env:...}, and an error would show the value.
        ParserInterface parser = new CatalystSqlParser();
        try {
            return SqlFragments.parse("CREATE TABLE t PARTITIONED BY (" + text + "\n)", parser::parsePlan)
                                    instanceof CreateTable given
                            && given.tableSchema().isEmpty()
                            && given.tableSpec()
                                    .equals(((CreateTable) parser.parsePlan("CREATE TABLE t PARTITIONED BY (a)"))
                                            .tableSpec())
                    ? Optional.of(ScalaInterop.list(given.partitioning()).stream()
                            .map(TransformSpec::of)
                            .toList())
                    : Optional.empty();
        } catch (ParseException e) {
            return Optional.empty();
        }
    }
}

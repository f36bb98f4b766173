package dev.kiln.loader.load;

import dev.kiln.compat.failure.Advice;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import dev.kiln.sources.SourceReader;
import dev.kiln.sources.SourceRows;
import dev.kiln.sources.convert.Conversion;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.region.Selection;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.Snapshot;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Finds the values of the first partition field to which changed files give, or gave, rows. The names of directories tell,
 * if the column comes from them. Otherwise the files that are there are read for it, and a partition that had rows from
 * a lost file is known by having another number of rows than the source has for it.
 */
final class ChangedPartitions {
    private final LoadPlan plan;
    private final SourceReader source;
    private final Snapshot snapshot;

    ChangedPartitions(LoadPlan plan, SourceReader source, Snapshot snapshot) {
        this.plan = plan;
        this.source = source;
        this.snapshot = snapshot;
    }

    /** Empty if there are none. */
    Optional<Selection> of(SourceReader.FileChanges changes) {
        if (changes.arrived().isEmpty() && changes.lost().isEmpty()) {
            return Optional.empty();
        }
        if (plan.definition().partitioning().isEmpty()) {
            return Optional.of(new Selection.Everything());
        }
        PartitionField field = plan.definition().partitioning().get(0);
        Set<@Nullable String> labels = fromDirectories(field, changes).orElseGet(() -> fromRows(field, changes));
        return labels.isEmpty() ? Optional.empty() : Optional.of(new Selection.Partitions(new ArrayList<>(labels)));
    }

    private Optional<Set<@Nullable String>> fromDirectories(PartitionField field, SourceReader.FileChanges changes) {
        String name = Names.key(field.column().name());
        String zone =
                plan.source().options().getOrDefault("timezone", plan.zone().getId());
        Optional<Conversion> parser = Conversions.iso(zone)
                .between(DataTypes.StringType, field.column().type());
        if (plan.source().query().isPresent()
                || parser.isEmpty()
                || changes.directoryColumns().stream().map(Names::key).noneMatch(name::equals)) {
            return Optional.empty();
        }
        Set<@Nullable String> labels = new HashSet<>();
        try {
            Stream.concat(changes.arrived().stream(), changes.lost().stream())
                    .map(file -> valueIn(file.getParent(), name))
                    .forEach(text -> labels.add(
                            text.equals(ExternalCatalogUtils.DEFAULT_PARTITION_NAME())
                                    ? null
                                    : field.label(field.apply(parser.get().apply(UTF8String.fromString(text))))));
        } catch (RuntimeException notAValue) {
            // Reading the rows reports it, or quarantines them.
            return Optional.empty();
        }
        return Optional.of(labels);
    }

    private static String valueIn(Path directory, String column) {
        String[] sides = directory.getName().split("=", 2);
        return sides.length == 2
                        && Names.key(ExternalCatalogUtils.unescapePathName(sides[0]))
                                .equals(column)
                ? ExternalCatalogUtils.unescapePathName(sides[1])
                : valueIn(Optional.ofNullable(directory.getParent()).orElseThrow(), column);
    }

    private Set<@Nullable String> fromRows(PartitionField field, SourceReader.FileChanges changes) {
        Set<@Nullable String> labels = new HashSet<>(
                count(source.rowsOf(changes), List.of(field.column()), field).keySet());
        if (changes.lost().isEmpty()) {
            return labels;
        }
        if (plan.definition().keys().rule().isPresent()) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    changes.lost().get(0) + " has changed or gone, and a table that keeps one row for each key can tell"
                            + " which partitions had its rows only if its directories are named like "
                            + field.column().name()
                            + "=value and there is no sourceQuery. " + Advice.FULL_LOAD);
        }
        Map<@Nullable String, Long> differences =
                count(source.asItStands().rows(), plan.definition().columns(), field);
        snapshot.parts()
                .forEach(part -> differences.merge(part.group().partition().get(0), -part.rows(), Long::sum));
        differences.values().removeIf(difference -> difference == 0);
        labels.addAll(differences.keySet());
        return labels;
    }

    /** The rows for each label, of those that fit these columns. */
    private static Map<@Nullable String, Long> count(
            Optional<SourceRows> source, List<TableColumn> columns, PartitionField field) {
        Map<@Nullable String, Long> counts = new HashMap<>();
        if (source.isEmpty()) {
            return counts;
        }
        if (!source.get().isRowByRow()) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "changed needs a sourceQuery that only filters rows and computes columns,"
                            + " since otherwise any file may matter to any partition. Load a range, or the whole table.");
        }
        DataType type = field.column().type();
        source.get()
                .select(columns, Condition.always(true))
                .select(field.column().quotedName())
                .queryExecution()
                .toRdd()
                .toJavaRDD()
                .map(row ->
                        Collections.singletonList(row.isNullAt(0) ? null : field.label(field.apply(row.get(0, type)))))
                .countByValue()
                .forEach((label, rows) -> counts.put(label.get(0), rows));
        return counts;
    }
}

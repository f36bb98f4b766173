package dev.kiln.loader.table;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.failure.Failures;
import dev.kiln.error.ErrorCode;
import dev.kiln.loader.procedure.ProcedureCall;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.store.PinnedTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.LiteralValue;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.And;
import org.apache.spark.sql.connector.expressions.filter.Or;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** {@code SHOW PARTITIONS} and {@code ALTER TABLE ... DROP PARTITION}. A field has its name in {@code $partitions}. */
public final class PartitionStatements {
    private final SparkSession spark;
    private final TableTarget target;
    private final PinnedTable table;
    private final List<PartitionField> fields;

    public PartitionStatements(SparkSession spark, TableTarget target) {
        this.spark = spark;
        this.target = target;
        this.table = Failures.explaining("Cannot use the partitions of " + target + ".", target::pin);
        this.fields = table.definition().partitioning();
        if (fields.isEmpty()) {
            throw ErrorCode.INVALID_SQL.error(
                    table.name() + " is not partitioned. Choose its rows with WHERE instead.");
        }
    }

    public List<Row> show(Map<String, @Nullable String> spec) {
        return matching(spec)
                .distinct()
                .map(this::describe)
                .sorted()
                .map(RowFactory::create)
                .toList();
    }

    /** One commit. */
    public void drop(List<Map<String, @Nullable String>> specs, boolean ifExists, boolean purge) {
        if (purge) {
            throw ErrorCode.UNSUPPORTED_OPTION.error("Cannot drop partitions of " + table.name()
                    + " with PURGE. Leave it out; system.vacuum deletes their files.");
        }
        List<Map<String, @Nullable String>> present = new ArrayList<>();
        for (Map<String, @Nullable String> spec : specs) {
            if (matching(spec).findAny().isPresent()) {
                present.add(spec);
            } else if (!ifExists) {
                throw ErrorCode.PARTITION_NOT_FOUND.error(table.name() + " has no partition " + spec
                        + ", so nothing was dropped. SHOW PARTITIONS lists those that it has.");
            }
        }
        if (present.isEmpty()) {
            return;
        }
        if (present.stream().allMatch(spec -> spec.keySet().stream().allMatch(name -> levelOf(name) == 0))) {
            List<@Nullable String> values = new ArrayList<>();
            present.forEach(spec -> matching(spec).findFirst().ifPresent(labels -> values.add(labels.get(0))));
            ProcedureCall.of(
                            spark,
                            target.catalog(),
                            JobKind.DROP_PARTITIONS,
                            table.name(),
                            Map.of("partitions", values))
                    .run();
        } else {
            table.requireWritable();
            new ClickHouseTableV2(table, ClickHouseTableV2.Pinning.PER_QUERY).deleteWhere(new Predicate[] {
                present.stream().map(this::condition).reduce(Or::new).orElseThrow()
            });
        }
    }

    private Stream<List<@Nullable String>> matching(Map<String, @Nullable String> spec) {
        Map<Integer, Optional<String>> wanted = new HashMap<>();
        spec.forEach((name, text) -> wanted.put(
                levelOf(name), Optional.ofNullable(text).map(given -> labelOf(fields.get(levelOf(name)), given))));
        return table.snapshot().parts().stream()
                .map(part -> part.group().partition())
                .filter(labels -> wanted.entrySet().stream()
                        .allMatch(level -> level.getValue().equals(Optional.ofNullable(labels.get(level.getKey())))));
    }

    private String describe(List<@Nullable String> labels) {
        return IntStream.range(0, fields.size())
                .mapToObj(level ->
                        ExternalCatalogUtils.escapePathName(fields.get(level).name()) + "="
                                + Optional.ofNullable(labels.get(level))
                                        .map(ExternalCatalogUtils::escapePathName)
                                        .orElse(ExternalCatalogUtils.DEFAULT_PARTITION_NAME()))
                .collect(Collectors.joining("/"));
    }

    private Predicate condition(Map<String, @Nullable String> spec) {
        List<Predicate> equalities = new ArrayList<>();
        spec.forEach((name, text) -> {
            if (!(fields.get(levelOf(name)) instanceof PartitionField.ByValue field)) {
                throw ErrorCode.UNSUPPORTED_OPERATION.error("Cannot drop partitions of " + table.name() + " by " + name
                        + " unless it is the first field and stands alone. Use DELETE with a range of its column.");
            }
            NamedReference column = Expressions.column(field.column().quotedName());
            equalities.add(
                    text == null
                            ? new Predicate("IS_NULL", new Expression[] {column})
                            : new Predicate("=", new Expression[] {
                                column,
                                new LiteralValue<>(
                                        valueOf(field, text), field.column().type())
                            }));
        });
        return equalities.stream().reduce(And::new).orElseThrow();
    }

    private String labelOf(PartitionField field, String text) {
        return field instanceof PartitionField.ByValue ? field.label(valueOf(field, text)) : text;
    }

    private Object valueOf(PartitionField field, String text) {
        Object value = new Cast(
                        Literal.create(text, DataTypes.StringType),
                        field.column().type(),
                        Option.apply(spark.sessionState().conf().sessionLocalTimeZone()),
                        EvalMode.TRY())
                .eval(InternalRow.empty());
        if (value == null) {
            throw ErrorCode.INVALID_ARGUMENT.error(
                    "'" + text + "' is not a value of the partition column " + field.name() + ", which is of type "
                            + field.column().type().catalogString() + ". Correct it.");
        }
        return value;
    }

    private int levelOf(String name) {
        List<String> names = fields.stream().map(PartitionField::name).toList();
        int level = names.stream().map(Names::key).toList().indexOf(Names.key(name));
        if (level < 0) {
            throw ErrorCode.INVALID_ARGUMENT.error(
                    table.name() + " has no partition field " + name + ". It has " + String.join(", ", names) + ".");
        }
        return level;
    }
}

package dev.kiln.sources;

import dev.kiln.error.ErrorCode;
import dev.kiln.sources.convert.Trace;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.kafka.JsonMessages;
import dev.kiln.sources.kafka.LatestMessages;
import dev.kiln.sources.kafka.Lineage;
import dev.kiln.sources.kafka.MessageFormat;
import dev.kiln.sources.kafka.MessageHandling;
import dev.kiln.sources.kafka.Messages;
import dev.kiln.sources.kafka.OffsetVersions;
import dev.kiln.sources.kafka.TopicReader;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** A Kafka topic. A position is the next offset of each partition. */
final class KafkaSource implements Source {
    private static final String PROBE = "_kiln_probe";

    private final SparkSession spark;
    private final SourceSpec spec;

    KafkaSource(SparkSession spark, SourceSpec spec) {
        this.spark = spark;
        this.spec = spec;
    }

    @Override
    public Optional<Dataset<Row>> peek(Typing typing) {
        return Optional.of(reader().peek().rows(format(typing)));
    }

    @Override
    public Extract readAll(Typing typing) {
        return extract(reader().readAll(target(typing)), typing);
    }

    @Override
    public Extract readAfter(Typing typing, Optional<Position> position, OptionalLong maxRows) {
        return extract(reader().readAfter(target(typing), position.map(Position::summary), maxRows), typing);
    }

    @Override
    public Extract readAgain(Typing typing, Position position) {
        throw ErrorCode.UNSUPPORTED_OPERATION.error(
                "A Kafka topic cannot be loaded by range or partition, because it may no"
                        + " longer have all of their rows. Load it incrementally, or with full => true.");
    }

    /** The position has the topic's name and id, so that a change of topic is a loss of offsets, which can be accepted. */
    @Override
    public String identity() {
        return "a Kafka topic";
    }

    @Override
    public boolean mayStartBesideRows(long rows) {
        return reader().mayStartBesideRows(rows);
    }

    private TopicReader reader() {
        return new TopicReader(spark, spec.location(), spec.optionsWithSecrets(spark));
    }

    private Extract extract(TopicReader.Taken taken, Typing typing) {
        MessageFormat plain = format(typing);
        Optional<Position> end = Optional.of(Position.of(taken.end()));
        Messages messages = taken.messages();
        if (messages.isEmpty()) {
            return new Extract(Optional.empty(), end);
        }
        JsonMessages.Decoding decoding = isJson() && passesNewFields(plain)
                ? new JsonMessages(spark, schema(typing), spec.conversions(spark), typing, wayToTakeFields())
                        .decoding(messages, taken.earlier())
                : new JsonMessages.Decoding(plain, List::of);
        MessageFormat format = spec.fillsKeyedTable() ? decoding.format().withOrder() : decoding.format();
        return new Extract(Optional.of(messages.rows(format)), end, decoding.leftOut());
    }

    /** @param queried the rows after the {@code sourceQuery}, whose plan says where the version comes from */
    Dataset<Row> latestAmong(
            Dataset<Row> selected,
            Dataset<Row> queried,
            TableDefinition table,
            Supplier<Optional<Dataset<Row>>> stored) {
        return isVersionedByOffset(() -> queried) && !reader().acceptsLoss()
                ? new OffsetVersions(table).latest(selected, stored.get())
                : LatestMessages.of(selected, table);
    }

    private MessageHandling target(Typing typing) {
        return new MessageHandling(
                spec.setting(TableProperty.DELETED_COLUMN).isPresent(),
                isVersionedByOffset(() -> queried(columnsOf(format(typing)))));
    }

    private boolean isVersionedByOffset(Supplier<Dataset<Row>> rows) {
        Set<String> offset = Set.of(isJson() ? "_offset" : "offset");
        return spec.setting(TableProperty.VERSION_COLUMN)
                .map(name -> StringUtils.unwrap(name.strip(), '`').replace("``", "`"))
                .filter(name -> Lineage.of(name, rows.get()).equals(offset))
                .isPresent();
    }

    private boolean isJson() {
        return spec.setting(TableProperty.SOURCE_VALUE_FORMAT).isPresent();
    }

    private MessageFormat format(Typing typing) {
        return isJson() ? MessageFormat.json(schema(typing), spec.conversions(spark)) : MessageFormat.bytes();
    }

    /** A {@code sourceSchema} is continued by the columns that the table has taken in from the messages. */
    private StructType schema(Typing typing) {
        Optional<StructType> given = spec.setting(TableProperty.SOURCE_SCHEMA).map(StructType::fromDDL);
        if (given.isEmpty()) {
            if (spec.query().isPresent() || typing.columns().isEmpty()) {
                throw ErrorCode.INVALID_SOURCE.error("Nothing says which fields the messages have. List them like"
                        + " sourceSchema = 'id bigint, name string'.");
            }
            return typing.columns();
        }
        StructType schema = given.get();
        Typing listed = new Typing(schema, false);
        Typing supplied = new Typing(
                queried(columnsOf(MessageFormat.json(schema, spec.conversions(spark))))
                        .schema(),
                false);
        for (StructField column : typing.columns().fields()) {
            boolean met = typing.evolves() || typing.known().stream().anyMatch(column.name()::equalsIgnoreCase);
            if (met
                    && listed.declared(column.name()).isEmpty()
                    && supplied.declared(column.name()).isEmpty()) {
                schema = schema.add(column);
            }
        }
        return schema;
    }

    /** As with any source, a query that names its columns is not affected by a new one. */
    private boolean passesNewFields(MessageFormat format) {
        return spec.query().isEmpty()
                || List.of(queried(columnsOf(format).withColumn(PROBE, functions.lit(0)))
                                .columns())
                        .contains(PROBE);
    }

    private String wayToTakeFields() {
        return "Take them in with onSchemaChange = 'add' or with ALTER TABLE ... ADD COLUMNS"
                + (spec.setting(TableProperty.SOURCE_SCHEMA).isPresent() ? " and a longer sourceSchema" : "");
    }

    private Dataset<Row> columnsOf(MessageFormat format) {
        return Trace.without(reader().peek().rows(format));
    }

    private Dataset<Row> queried(Dataset<Row> rows) {
        return spec.query().map(text -> SourceQuery.apply(text, rows)).orElse(rows);
    }
}

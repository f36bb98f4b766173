package dev.kiln.sources;

import dev.kiln.error.ErrorCode;
import dev.kiln.sources.change.Destination;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.kafka.DebeziumChanges;
import dev.kiln.sources.kafka.DebeziumOptions;
import dev.kiln.sources.kafka.JsonMessages;
import dev.kiln.sources.kafka.MessageFormat;
import dev.kiln.sources.kafka.MessageHandling;
import dev.kiln.sources.kafka.Messages;
import dev.kiln.sources.kafka.TopicReader;
import dev.kiln.table.definition.TableColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A Kafka topic that has Debezium's change events of one table. Its positions are those of a {@link KafkaSource}. */
final class DebeziumSource implements Source {
    private static final MessageHandling DELETES_KEYS = new MessageHandling(true, false);
    private static final String WAY_TO_TAKE_FIELDS =
            "Take them in with onSchemaChange = 'add' or with ALTER TABLE ... ADD COLUMNS";

    private final SparkSession spark;
    private final SourceSpec spec;
    private final Optional<Destination> destination;
    private final KafkaSource topic;
    private final List<DebeziumChanges> opened = new ArrayList<>();

    DebeziumSource(SparkSession spark, SourceSpec spec, Optional<Destination> destination) {
        this.spark = spark;
        this.spec = spec;
        this.destination = destination;
        this.topic = new KafkaSource(spark, spec);
    }

    @Override
    public Optional<Dataset<Row>> peek(Typing typing) {
        if (typing.columns().isEmpty()) {
            throw ErrorCode.INVALID_SOURCE.error("Nothing says which fields the messages have. List the table's"
                    + " columns, and name the source's primary key as its uniqueKey.");
        }
        return Optional.of(DebeziumChanges.everyRow(reader().peek()
                .unwrapped(typing, List.of(), DebeziumOptions.of(spec.options()))
                .rows(MessageFormat.json(DebeziumChanges.schema(typing.columns()), spec.conversions(spark)))));
    }

    @Override
    public Extract readAll(Typing typing) {
        return extract(reader().readAll(DELETES_KEYS), typing, false);
    }

    @Override
    public Extract readAfter(Typing typing, Optional<Position> position, OptionalLong maxRows) {
        return extract(reader().readAfter(DELETES_KEYS, position.map(Position::summary), maxRows), typing, true);
    }

    @Override
    public Extract readAgain(Typing typing, Position position) {
        return topic.readAgain(typing, position);
    }

    @Override
    public String identity() {
        return topic.identity();
    }

    @Override
    public boolean mayStartBesideRows(long rows) {
        return reader().mayStartBesideRows(rows);
    }

    @Override
    public void close() {
        opened.forEach(DebeziumChanges::close);
    }

    private TopicReader reader() {
        return new TopicReader(spark, spec.location(), DebeziumOptions.others(spec.optionsWithSecrets(spark)));
    }

    private Extract extract(TopicReader.Taken taken, Typing typing, boolean continues) {
        Destination table = destination.orElseThrow();
        List<String> key = table.key().stream().map(TableColumn::name).toList();
        DebeziumOptions options = DebeziumOptions.of(spec.options());
        Optional<Position> end = Optional.of(Position.of(taken.end()));
        if (taken.messages().isEmpty()) {
            return new Extract(Optional.empty(), end);
        }
        Messages events = taken.messages().unwrapped(typing, key, options);
        Conversions conversions = spec.conversions(spark);
        JsonMessages.Decoding decoding = new JsonMessages(
                        spark, DebeziumChanges.schema(typing.columns()), conversions, typing, WAY_TO_TAKE_FIELDS)
                .decoding(events, taken.earlier().unwrapped(typing, key, options));
        DebeziumChanges changes = new DebeziumChanges(table, conversions, spec.quarantines());
        opened.add(changes);
        DebeziumChanges.Result result =
                changes.fold(events.changes(decoding.format().withOrder(), typing, key, options), continues);
        return new Extract(Optional.of(result.rows()), end, decoding.leftOut(), result.deletes());
    }
}

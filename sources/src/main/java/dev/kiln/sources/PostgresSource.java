package dev.kiln.sources;

import dev.kiln.error.ErrorCode;
import dev.kiln.sources.change.Destination;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.postgres.MirrorPosition;
import dev.kiln.sources.postgres.MirrorSource;
import dev.kiln.sources.postgres.PostgresOptions;
import dev.kiln.sources.postgres.Replication;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** A table in PostgreSQL, which is copied once and then followed by logical replication. */
final class PostgresSource implements Source {
    private final SparkSession spark;
    private final SourceSpec spec;
    private final Optional<Destination> destination;
    private final List<Replication> opened = new ArrayList<>();

    PostgresSource(SparkSession spark, SourceSpec spec, Optional<Destination> destination) {
        this.spark = spark;
        this.spec = spec;
        this.destination = destination;
    }

    @Override
    public Optional<Dataset<Row>> peek(Typing typing) {
        return Optional.of(describe(typing).rows(spark, spec.quarantines()));
    }

    @Override
    public Extract readAll(Typing typing) {
        return extract(open(typing).copy());
    }

    @Override
    public Extract readAfter(Typing typing, Optional<Position> position, OptionalLong maxRows) {
        return position.map(found -> extract(open(typing).after(parse(found), maxRows)))
                .orElseGet(() -> readAll(typing));
    }

    @Override
    public Extract readAgain(Typing typing, Position position) {
        throw ErrorCode.UNSUPPORTED_OPERATION.error(
                "A mirror of PostgreSQL cannot be loaded by range or partition. Load it incrementally, or with full => true.");
    }

    /** The position says which table it is of, so that another one is copied as after the loss of a slot. */
    @Override
    public String identity() {
        return Mirrors.IDENTITY;
    }

    /** The columns that identify its rows. */
    List<String> key() {
        return describe(new Typing(new StructType(), true)).key();
    }

    @Override
    public void close() {
        opened.forEach(Replication::close);
    }

    static MirrorPosition parse(Position position) {
        return MirrorPosition.parse(position.summary(), position.entries());
    }

    private MirrorSource describe(Typing typing) {
        return new MirrorSource(
                spec.location(),
                PostgresOptions.of(spec.optionsWithSecrets(spark)),
                typing,
                name -> destination
                        .filter(table -> table.definition().history().hadColumnNamed(name))
                        .isPresent());
    }

    private Replication open(Typing typing) {
        Replication replication = new Replication(
                spark, describe(typing), destination.orElseThrow(), spec.conversions(spark), spec.quarantines());
        opened.add(replication);
        return replication;
    }

    private static Extract extract(Replication.Step step) {
        return new Extract(
                step.rows(),
                step.position().map(end -> new Position(end.summary(), end.entries())),
                List::of,
                step.deletes());
    }
}

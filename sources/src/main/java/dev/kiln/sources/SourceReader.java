package dev.kiln.sources;

import dev.kiln.sources.change.Destination;
import dev.kiln.sources.change.SourceDeletes;
import dev.kiln.sources.convert.Typing;
import dev.kiln.table.definition.SourceFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** A {@link Source} as one load sees it, with its {@code sourceQuery} applied. */
public final class SourceReader implements AutoCloseable {

    private final SourceSpec spec;
    private final Source source;
    private final Typing typing;

    /** As an {@link Extract}. */
    public record Read(Optional<SourceRows> rows, Optional<Position> position, SourceDeletes deletes) {}

    /**
     * How files differ from those that were loaded.
     *
     * @param arrived new or changed
     * @param lost changed or gone
     * @param directoryColumns those that come from the names of directories
     */
    public record FileChanges(List<Path> arrived, List<Path> lost, List<String> directoryColumns, Position now) {}

    public SourceReader(SparkSession spark, SourceSpec spec, Typing typing, Destination destination) {
        this.spec = spec;
        this.source = spec.open(spark, Optional.of(destination));
        this.typing = typing;
    }

    public String identity() {
        return source.identity();
    }

    public boolean mayStartBesideRows(long rows) {
        return source.mayStartBesideRows(rows);
    }

    public Read all() {
        return wrap(source.readAll(typing));
    }

    /** All rows, for a table that has no position and gets none. */
    public Read asItStands() {
        return wrap(new Extract(source.readAsItStands(typing), Optional.empty()));
    }

    public Read again(Position position) {
        return wrap(source.readAgain(typing, position));
    }

    public Read after(Optional<Position> position, OptionalLong maxRows) {
        Extract extract = source.readAfter(typing, position, maxRows);
        return wrap(new Extract(
                extract.rows().map(this::withAbsentColumns), extract.position(), extract.leftOut(), extract.deletes()));
    }

    /** Only for files. */
    public FileChanges changesSince(Position position) {
        return ((FileSource) source).changesSince(position, typing);
    }

    /** The loaded files that are no longer in the source. Only for files. */
    public List<Path> goneSince(Position position) {
        return ((FileSource) source).goneSince(position, typing);
    }

    /** The rows of the files that have arrived. */
    public Optional<SourceRows> rowsOf(FileChanges changes) {
        FileSource files = (FileSource) source;
        Set<Path> arrived = Set.copyOf(changes.arrived());
        return files.read(
                        files.statuses(typing).stream()
                                .filter(file -> arrived.contains(file.getPath()))
                                .toList(),
                        typing)
                .map(rows -> new SourceRows(spec.withForm(source.form()), withAbsentColumns(rows)));
    }

    /** The rows that it gave cannot be read afterwards. */
    @Override
    public void close() {
        source.close();
    }

    private Read wrap(Extract extract) {
        return new Read(
                extract.rows().map(rows -> new SourceRows(spec.withForm(source.form()), rows, extract.leftOut())),
                extract.position(),
                extract.deletes());
    }

    /** Some files are read as they would be among all, where one that lacks a column of the others has NULL for it. */
    private Dataset<Row> withAbsentColumns(Dataset<Row> rows) {
        boolean mayLack = typing.evolves() || !spec.format().equals(Optional.of(SourceFormat.CSV));
        if (!spec.isFiles() || !mayLack || spec.query().isPresent()) {
            return rows;
        }
        Typing present = new Typing(rows.schema(), false);
        Dataset<Row> completed = rows;
        for (String name : typing.known()) {
            if (present.declared(name).isEmpty() && typing.declared(name).isPresent()) {
                completed = completed.withColumn(name, functions.lit(null));
            }
        }
        return completed;
    }
}

package dev.kiln.offload.parquet;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What to make of the rows of Parquet files. The expressions are over {@link #input}s: first the files' own columns,
 * then those that come from directory names.
 *
 * @param select the table's columns
 * @param hints over the files' own columns, by their names
 * @param partitionKeys for each partition field, what {@link PartitionField#apply} gives
 */
record FileQuery(
        List<FileColumn> columns, List<Expr> select, List<Expr> where, List<Expr> hints, List<Expr> partitionKeys)
        implements Serializable {
    /** A file, and the constants that its directories give. */
    record ParquetFile(String path, long bytes, List<Expr> directoryValues) implements Serializable {}

    static Expr input(int index) {
        return new Relation.Subquery(Query.from(new Relation.Input(0, "files"))).column(index);
    }

    /** The filtered inputs. */
    Query rowsOf(FileLinks links, List<ParquetFile> files) {
        Stream<Expr> fromDirectories = IntStream.range(
                        0, files.get(0).directoryValues().size())
                .mapToObj(index -> FileLinks.byFile(files.stream()
                        .map(file -> file.directoryValues().get(index))
                        .toList()));
        Relation source = links.rows(columns.stream().map(FileColumn::shape).toList());
        Query inputs = Query.from(source)
                .select(Stream.concat(columns.stream().map(FileColumn::value), fromDirectories)
                        .toList())
                .where(hints);
        return Query.from(new Relation.Subquery(inputs)).where(where);
    }
}

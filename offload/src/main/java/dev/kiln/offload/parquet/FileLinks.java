package dev.kiln.offload.parquet;

import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Relation;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.runtime.TaskEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;

/** Links to files, named by their positions from 1. The engine might take the files' own names for patterns. */
final class FileLinks implements AutoCloseable {

    private final Path directory;

    private FileLinks(Path directory) {
        this.directory = directory;
    }

    static FileLinks to(List<Path> files) throws IOException {
        FileLinks links = new FileLinks(TaskEngine.engine().newTemporaryDirectory());
        try {
            Declined.unless(
                    !links.directory.toString().matches(".*[*?{}].*"), "the scratch directory's name is a pattern");
            for (int index = 0; index < files.size(); index++) {
                Files.createSymbolicLink(links.directory.resolve(Integer.toString(index + 1)), files.get(index));
            }
            return links;
        } catch (IOException | RuntimeException e) {
            links.close();
            throw e;
        }
    }

    /** For each row, the one of some values that is at its file's position. */
    static Expr byFile(List<Expr> values) {
        return Expr.call("arrayElement", new Expr.Call("array", values), Expr.call("toUInt32", Expr.column("_file")));
    }

    Relation rows(List<ColumnShape> columns) {
        return new Relation.ParquetFiles(directory + "/*", columns);
    }

    boolean isNamedIn(String message) {
        return message.contains(directory.toString());
    }

    @Override
    public void close() {
        FileUtils.deleteQuietly(directory.toFile());
    }
}

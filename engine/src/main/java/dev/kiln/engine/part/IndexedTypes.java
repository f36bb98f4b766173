package dev.kiln.engine.part;

import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.sql.FormerType;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.engine.wire.TypeParser;
import dev.kiln.error.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Finds the earlier types in which parts have their keys, from each part's own list of its columns. */
final class IndexedTypes {
    private IndexedTypes() {}

    /** The parts in their order, by the types that differ from the shape's. With no parts, there is one group of none. */
    static Map<List<FormerType>, List<PartFiles>> group(TableShape shape, Collection<PartFiles> parts) {
        List<ColumnShape> keys = shape.retypedKeys();
        return keys.isEmpty() || parts.isEmpty()
                ? Map.of(List.of(), List.copyOf(parts))
                : parts.stream()
                        .collect(
                                Collectors.groupingBy(part -> in(part, keys), LinkedHashMap::new, Collectors.toList()));
    }

    private static List<FormerType> in(PartFiles part, List<ColumnShape> keys) {
        List<String> lines = columnsOf(part);
        List<FormerType> found = new ArrayList<>();
        for (ColumnShape key : keys) {
            String start = "`" + key.name() + "` ";
            lines.stream()
                    .filter(line -> line.startsWith(start))
                    .map(line -> TypeParser.parse(line.substring(start.length())))
                    .filter(stored -> !stored.equals(key.type()))
                    .forEach(stored -> found.add(new FormerType(key, stored)));
        }
        return found;
    }

    /** Empty for a damaged part, which then fails to be linked. */
    private static List<String> columnsOf(PartFiles part) {
        try {
            return PartFiles.textChecksumOf(part.directory()) == part.textChecksum()
                    ? Files.readAllLines(part.directory().resolve("columns.txt"))
                    : List.of();
        } catch (NoSuchFileException e) {
            return List.of();
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error("Cannot read the columns of part " + part.storedAt() + ": " + e, e);
        }
    }
}

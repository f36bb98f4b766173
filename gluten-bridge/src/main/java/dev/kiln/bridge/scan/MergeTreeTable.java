package dev.kiln.bridge.scan;

import static java.util.Objects.requireNonNull;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.part.MountedParts;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.PartPaths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * @param partsRoot if given, the rows have the {@link PartColumn} too, as paths relative to that
 * @param firstRows if given, the rows have the {@link RowColumn} too. They are by the parts' full paths
 */
record MergeTreeTable(
        TableName name,
        TableShape shape,
        @Nullable Location partsRoot,
        @Nullable Map<String, Long> firstRows) implements InputTable {

    @Override
    public String title() {
        return name.toString();
    }

    @Override
    public boolean isImmutable() {
        return true;
    }

    @Override
    public Opened open(Slice slice, int threads, Predicate<String> isRead, Cancellation cancellation) {
        return new Mounted(slice.mount(shape, threads, isRead, cancellation), hiddenColumns());
    }

    private List<MountedParts.ByPart> hiddenColumns() {
        List<MountedParts.ByPart> columns = new ArrayList<>();
        if (partsRoot != null) {
            Location root = partsRoot;
            columns.add(new MountedParts.ByPart(
                    PartColumn.PHYSICAL_NAME,
                    part -> Literals.string(PartPaths.pathAt(root, part.storedAt())),
                    Literals.string("")));
        }
        if (firstRows != null) {
            columns.add(new MountedParts.ByPart(
                    RowColumn.PHYSICAL_NAME,
                    part -> Literals.integer(requireNonNull(firstRows.get(part.storedAt())), EngineType.Plain.INT64),
                    Literals.integer(0, EngineType.Plain.INT64),
                    first -> Expr.call("toInt64", first.infix("+", MountedParts.POSITION))));
        }
        return columns;
    }

    private record Mounted(MountedParts parts, List<MountedParts.ByPart> hidden) implements Opened {

        @Override
        public Query rows() {
            return hidden.isEmpty() ? parts.rows() : parts.rowsWith(hidden);
        }

        @Override
        public boolean isNamedIn(KilnException failure) {
            return parts.isNamedIn(failure);
        }

        @Override
        public KilnException discardAfter(KilnException damage) {
            return parts.discardAfter(damage);
        }

        @Override
        public void close() {
            parts.close();
        }
    }
}

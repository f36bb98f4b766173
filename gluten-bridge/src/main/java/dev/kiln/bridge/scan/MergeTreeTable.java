package dev.kiln.bridge.scan;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.part.MountedParts;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.table.files.Location;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** With a {@code partsRoot}, the rows have the {@link PartColumn} too, as paths relative to that. */
record MergeTreeTable(
        TableName name, TableShape shape, @Nullable Location partsRoot) implements InputTable {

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
        return new Mounted(slice.mount(shape, threads, isRead, cancellation), partsRoot);
    }

    private record Mounted(MountedParts parts, @Nullable Location partsRoot) implements Opened {

        @Override
        public Query rows() {
            if (partsRoot == null) {
                return parts.rows();
            }
            int prefix = partsRoot.toString().length() + 1;
            return parts.rowsWith(
                    PartColumn.PHYSICAL_NAME,
                    part -> Literals.string(part.storedAt().substring(prefix)),
                    Literals.string(""));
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

package dev.kiln.bridge.cache;

import dev.kiln.engine.part.DeletedRows;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Mask;
import dev.kiln.table.log.Masks;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.RowSet;
import java.io.Serializable;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** What a task needs to know of a part's mask in order to apply it. */
public record StoredMask(Masks masks, Mask mask, long storedRows) implements DeletedRows, Serializable {

    /** Null for a part with no mask. */
    public static @Nullable StoredMask of(Location root, Part part) {
        Mask mask = part.mask();
        return mask == null ? null : new StoredMask(new Masks(root), mask, part.storedRows());
    }

    public RowSet read() {
        return masks.read(mask);
    }

    @Override
    public long count() {
        return mask.rows();
    }

    @Override
    public void forEachHidden(LongConsumer position) {
        read().forEach(position);
    }

    @Override
    public void forEachShown(LongConsumer position) {
        RowSet.first(storedRows).minus(read()).forEach(position);
    }
}

package dev.kiln.bridge.scan;

import dev.kiln.table.definition.StorageFormat;
import dev.kiln.table.definition.UniqueKey;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Link;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.PartPaths;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.PinnedTable;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Which rows of a pinned table a scan gives. Two are equal when they give the same.
 *
 * @param note what {@code EXPLAIN} says of the choice of this table, or nothing
 */
public record TableRead(
        PinnedTable table, Reading reading, @Nullable Portion portion, String note) {
    /** All rows that a query sees. */
    public static TableRead of(PinnedTable table) {
        return of(table, Reading.LIVE);
    }

    public static TableRead of(PinnedTable table, Reading reading) {
        return new TableRead(table, reading, null, "");
    }

    public TableRead at(Snapshot other) {
        return new TableRead(table.at(other), reading, portion, note);
    }

    public TableRead giving(Reading rows) {
        return new TableRead(table, rows, portion, note);
    }

    public TableRead noting(String text) {
        return new TableRead(table, reading, portion, text);
    }

    /** Only those of its rows that are stored in a portion. A replacing table's must still beat all other versions. */
    public TableRead within(Portion some) {
        return new TableRead(table, reading, some, note);
    }

    /** The directory that the paths of parts start from: the table's own, unless it is a link. */
    public Location partsRoot() {
        return Link.of(table.definition())
                .map(link -> Location.parse(
                        link.location(),
                        () -> SparkSession.active().sessionState().newHadoopConf()))
                .orElse(table.stored().root());
    }

    /** Whether executors read it through their caches. */
    public boolean isCached() {
        return table.definition().format() == StorageFormat.MERGETREE && hasRemoteParts(parts());
    }

    /** Whether the table is remote, or has moved one of these parts to a remote store. */
    public boolean hasRemoteParts(List<Part> some) {
        Location root = partsRoot();
        return !root.isLocal()
                || some.stream()
                        .anyMatch(part -> PartPaths.isCold(part.path())
                                && !part.locatedIn(root).isLocal());
    }

    /** The parts whose rows a scan may give. */
    public List<Part> parts() {
        return portion == null ? table.snapshot().parts() : portion.parts();
    }

    /** Whether a scan chooses among the versions of a replacing table's keys. */
    public boolean choosesVersions() {
        return reading != Reading.STORED && table.definition().replacing().isPresent();
    }

    /** Whether a scan leaves out the tombstones of a table with a unique key. */
    public boolean hidesTombstones() {
        UniqueKey unique = table.definition().keys().unique();
        return reading == Reading.LIVE && unique != null && unique.rule().deleted() != null;
    }

    /** Whether a scan gives as many rows as the log says. */
    public boolean givesLoggedRows() {
        return !choosesVersions() && !hidesTombstones() && (portion == null || !portion.isRange());
    }

    public EngineInput.Source asSource() {
        return new EngineInput.Source(this, table.stored().id(), table.name().table(), note);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TableRead that
                && table.equals(that.table)
                && reading == that.reading
                && Objects.equals(portion, that.portion);
    }

    @Override
    public int hashCode() {
        return table.hashCode();
    }

    @Override
    public String toString() {
        return table.name() + (reading == Reading.STORED ? "$versions" : "") + "@v"
                + table.snapshot().version();
    }
}

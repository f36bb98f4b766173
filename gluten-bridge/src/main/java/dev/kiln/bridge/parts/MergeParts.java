package dev.kiln.bridge.parts;

import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Tier;
import java.util.List;
import java.util.Optional;

/** Has the engine merge parts of one group, oldest first, into one. Superseded versions go, and tombstones stay. */
record MergeParts(List<Part> parts, Tier tier) implements PartTask {
    @Override
    public Optional<List<Part>> run(PartDestination destination, PartWriter writer) {
        TableDefinition definition = destination.definition();
        if (TombstoneAges.areKept(definition)) {
            writer.useShape(TombstoneAges.shapeForMerging(definition, parts));
        }
        writer.useTier(tier);
        writer.merge(parts);
        List<Part> merged = writer.finishInPlaceOf(parts);
        long lost = Part.totalRows(parts) - Part.totalRows(merged);
        if (merged.size() != 1
                || lost < 0
                || (lost > 0 && definition.replacing().isEmpty())) {
            throw new IllegalStateException("Merging " + Part.totalRows(parts) + " rows gave " + Part.totalRows(merged)
                    + " in " + merged.size() + " parts");
        }
        return Optional.of(merged);
    }
}

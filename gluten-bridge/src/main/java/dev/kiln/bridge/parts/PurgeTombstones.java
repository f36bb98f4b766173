package dev.kiln.bridge.parts;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.Slice;
import dev.kiln.engine.part.MountedParts;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Rewrites a group without the tombstones from before a time, if it has any.
 *
 * @param parts all of the group's, oldest first, so that no version which a tombstone hid is left behind
 */
record PurgeTombstones(List<Part> parts, long before) implements PartTask {
    private static final String WRITTEN_AT = "_written_at";

    @Override
    public Optional<List<Part>> run(PartDestination destination, PartWriter writer) {
        TableDefinition definition = destination.definition();
        TableShape shape = TombstoneAges.shape(definition);
        Map<String, Long> times = parts.stream()
                .collect(Collectors.toMap(
                        part -> part.locatedIn(destination.directory()).toString(), Part::writtenAt));
        Function<MountedParts, Query> timed = mounted -> mounted.rowsWith(List.of(new MountedParts.ByPart(
                WRITTEN_AT,
                part -> Literals.number(requireNonNull(times.get(part.storedAt()))),
                Literals.number(Long.MAX_VALUE))));
        Expr writtenAt = Expr.call("toInt64", Expr.column(WRITTEN_AT));
        Expr deletedAt = TombstoneAges.deletedAt(definition, writtenAt);
        Expr expired = Expr.and(
                List.of(deletedAt.infix(">", Literals.number(0)), deletedAt.infix("<", Literals.number(before))));
        List<Expr> countExpired = List.of(Expr.call("countIf", expired));
        long found = reading(
                Slice.of(destination.directory(), parts).mount(shape, 1),
                stored -> EngineRows.total(timed.apply(stored).select(countExpired)));
        if (found == 0) {
            return Optional.empty();
        }
        return reading(
                Slice.ofMerged(destination.directory(), definition, parts).mount(shape, writer.threads()), latest -> {
                    Query kept = timed.apply(latest).where(List.of(Expr.call("not", expired)));
                    long expected = EngineRows.total(kept.select(List.of(Expr.call("count"))));
                    writer.useShape(shape);
                    writer.insert(
                            parts.get(0).group(),
                            kept.select(TombstoneAges.columns(definition, writtenAt)),
                            read -> {});
                    return Optional.of(RewriteParts.requireRows(writer.finishInPlaceOf(parts), expected));
                });
    }

    /** Closes the parts afterwards. After damage, the next attempt starts from the stored ones. */
    private static <T> T reading(MountedParts mounted, Function<MountedParts, T> work) {
        try (mounted) {
            try {
                return work.apply(mounted);
            } catch (KilnException e) {
                throw e.kind() == ErrorKind.DAMAGED ? mounted.discardAfter(e) : e;
            }
        }
    }
}

package dev.kiln.bridge.change;

import dev.kiln.bridge.write.WriteMode;
import dev.kiln.table.definition.Compatibility;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.RowChanges;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.PinnedTable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What a row change was worked out from. A plain {@code INSERT} or an {@code ALTER TABLE} that commits meanwhile leaves it
 * standing, because the outcome is that of running that statement afterwards.
 *
 * @param mayMatch selects the parts, of any version, whose rows could bear on the statement
 * @param rowByRow whether what becomes of a row depends on no other row of the table, so that others may go meanwhile
 */
public record ReadSet(PinnedTable table, Predicate<Part> mayMatch, boolean rowByRow) {
    private static final String INSERT = new WriteMode.Append().operation();

    /** The only operation that takes rows out of a mask. */
    private static final String RESTORE = "RESTORE";

    public ReadSet(PinnedTable table, Predicate<Part> mayMatch) {
        this(table, mayMatch, false);
    }

    /** Why a change that replaces these parts cannot follow the newest version; empty if it can. */
    Optional<String> brokenAt(Snapshot newest, List<Part> replaced) {
        Snapshot seen = table.snapshot();
        if (seen.version() == newest.version()) {
            return Optional.empty();
        }
        if (!Compatibility.accepts(newest.definition(), seen.definition())) {
            return Optional.of("its columns or layout changed meanwhile");
        }
        String when = " between versions " + seen.version() + " and " + newest.version();
        boolean sameRows = table.stored()
                .changesAfter(seen, newest.version())
                .filter(commits -> commits.stream().noneMatch(this::isDisturbedBy))
                .isPresent();
        if (!sameRows) {
            return Optional.of("another write changed the same rows" + when);
        }
        return Part.identities(newest.parts()).containsAll(Part.identities(replaced))
                ? Optional.empty()
                : Optional.of("another write replaced the same parts" + when);
    }

    private boolean isDisturbedBy(RowChanges commit) {
        LogMetadata metadata = commit.metadata();
        // The parts of another layout cannot be judged, even if a restore has undone it since.
        return (metadata != null && !Compatibility.accepts(metadata.definition(), table.definition()))
                || changesWhatWasRead(commit);
    }

    private boolean changesWhatWasRead(RowChanges commit) {
        // With a unique key, it matters which of two writes of a key comes last.
        if (commit.summary().operation().equals(INSERT)
                && (rowByRow || table.definition().keys().unique() == null)) {
            return false;
        }
        if (!rowByRow || commit.summary().operation().equals(RESTORE)) {
            return commit.touches(mayMatch);
        }
        Set<String> masked = Part.paths(commit.removed());
        return commit.added().stream().anyMatch(part -> !masked.contains(part.path()) && mayMatch.test(part));
    }
}

package dev.kiln.maintenance;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.parts.PartBytes;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.store.Hold;
import dev.kiln.table.log.Commit;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.RetainedLog;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.StoredTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Verifies the parts that took the place of others, before vacuum deletes those others. Until then they are a second
 * copy of the rows, and after damage the only one.
 */
final class Rewrites {
    private final StoredTable table;
    private final RetainedLog log;

    private final Set<String> sound = new HashSet<>();

    /**
     * A damaged part, and the last version that has what it replaced.
     *
     * @param live whether the newest version still has the part
     */
    record Damage(String path, String cause, long version, boolean live) {
        Hold hold() {
            return new Hold(version, "the damaged part " + path);
        }

        KilnException toError(String table) {
            return ErrorCode.DAMAGED_PART.error(
                    "Its part " + path + " is damaged (" + cause + "), so version " + version
                            + ", which has the parts that it replaced, was kept with all later ones. Put the part back from a backup."
                            + " Without one, its rows can be recovered from " + table + " VERSION AS OF " + version
                            + ", and system.check names all that is damaged.");
        }
    }

    Rewrites(StoredTable table, RetainedLog log) {
        this.table = table;
        this.log = log;
    }

    /** The damage that keeps a version from becoming the oldest. The least of their versions is safe to. */
    List<Damage> damageUpTo(long wanted) {
        List<Damage> found = new ArrayList<>();
        for (List<Damage> more = damageAt(wanted); !more.isEmpty(); more = damageAt(versionToKeep(found, wanted))) {
            found.addAll(more);
        }
        return found;
    }

    /** The newest version, up to one, that can become the oldest by verifying no more than so many bytes. */
    long furthestWithin(long wanted, long bytes) {
        Map<String, Long> outputs = new HashMap<>();
        long total = 0;
        long furthest = Math.min(wanted, log.oldest().version());
        for (Commit commit : commitsUpTo(wanted)) {
            for (String path : commit.droppedPaths()) {
                total -= Objects.requireNonNullElse(outputs.remove(path), 0L);
            }
            for (Part part : outputsOf(commit)) {
                outputs.put(part.path(), part.bytes());
                total += part.bytes();
            }
            furthest = total <= bytes ? commit.summary().version() : furthest;
        }
        return furthest;
    }

    static long versionToKeep(List<Damage> damage, long wanted) {
        return damage.stream().mapToLong(Damage::version).min().orElse(wanted);
    }

    private List<Damage> damageAt(long version) {
        return Stream.concat(damagedParts(version).stream(), damagedMasks(version))
                .toList();
    }

    /** Without its mask a part cannot be read, so the version with the earlier mask is then the last good one. */
    private Stream<Damage> damagedMasks(long version) {
        Set<String> present = Part.identities(log.at(version).parts());
        return commitsUpTo(version).stream()
                .flatMap(commit -> commit.added().stream()
                        .filter(part -> part.maskFile().isPresent() && present.contains(part.identity()))
                        .flatMap(part -> table.masks().fault(requireNonNull(part.mask())).stream()
                                .filter(cause -> isReadable(commit.summary().version() - 1))
                                .map(cause -> new Damage(
                                        part.path(),
                                        cause,
                                        commit.summary().version() - 1,
                                        Part.identities(log.newest().parts()).contains(part.identity())))));
    }

    /** Another vacuum may have gone further meanwhile, and deleted what is being verified. */
    private boolean isReadable(long version) {
        return table.metastore().commits().head(table.id()).oldestReadableVersion() <= version;
    }

    private List<Damage> damagedParts(long version) {
        Map<String, Long> madeIn = outputsUpTo(version);
        if (madeIn.isEmpty()) {
            return List.of();
        }
        Snapshot snapshot = log.at(version);
        // A link's parts are Kylin's, which vacuum never deletes.
        return snapshot.parts().stream()
                .filter(part -> madeIn.containsKey(part.path())
                        && !snapshot.definition().isLink())
                .flatMap(part -> verify(snapshot, part, requireNonNull(madeIn.get(part.path())) - 1).stream())
                .toList();
    }

    private Optional<Damage> verify(Snapshot snapshot, Part part, long before) {
        Sweep.requireNotCancelled();
        Optional<String> fault = sound.contains(part.path())
                ? Optional.empty()
                : PartBytes.fault(table.root(), snapshot.definition(), part);
        if (fault.isEmpty()) {
            sound.add(part.path());
        }
        return fault.filter(cause -> isReadable(before))
                .map(cause -> new Damage(
                        part.path(),
                        cause,
                        before,
                        Part.paths(log.newest().parts()).contains(part.path())));
    }

    /** By path, the version in which a part took the place of others. */
    private Map<String, Long> outputsUpTo(long version) {
        Map<String, Long> madeIn = new HashMap<>();
        for (Commit commit : commitsUpTo(version)) {
            outputsOf(commit)
                    .forEach(part -> madeIn.put(part.path(), commit.summary().version()));
        }
        return madeIn;
    }

    private List<Commit> commitsUpTo(long version) {
        return log.commits().stream()
                .takeWhile(commit -> commit.summary().version() <= version)
                .toList();
    }

    private static List<Part> outputsOf(Commit commit) {
        if (commit.droppedPaths().isEmpty()) {
            return List.of();
        }
        // The new rows of an insert have nothing to do with the merges in its commit.
        boolean onlyMerges = commit.rearranged().containsAll(commit.droppedPaths());
        return commit.newParts().stream()
                .filter(part -> !onlyMerges || commit.rearranged().contains(part.path()))
                .toList();
    }
}

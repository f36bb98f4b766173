package dev.kiln.table.log;

import dev.kiln.table.definition.TableDefinition;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Every readable version of a table: the oldest, and the commits since. */
public record RetainedLog(Snapshot oldest, List<Commit> commits) {
    public RetainedLog {
        commits = List.copyOf(commits);
        KnownFormats.requireKnown(oldest, commits);
    }

    public long newestVersion() {
        return oldest.version() + commits.size();
    }

    public Snapshot newest() {
        return oldest.after(commits);
    }

    public Snapshot at(long version) {
        return oldest.after(commits.subList(0, commitsUpTo(version)));
    }

    /** The time in a version's commit, which may come from a wrong clock. */
    public long stampOf(long version) {
        return version == oldest.version()
                ? oldest.committedAt()
                : commits.get(commitsUpTo(version) - 1).summary().committedAt();
    }

    /** The parts of a version and of all later ones, by path. */
    public Map<String, Part> partsFrom(long version) {
        Map<String, Part> parts = new HashMap<>();
        at(version).parts().forEach(part -> parts.put(part.path(), part));
        commits.stream()
                .skip(commitsUpTo(version))
                .flatMap(commit -> commit.added().stream())
                .forEach(part -> parts.put(part.path(), part));
        return parts;
    }

    /** The masks that are files, of a version and of all later ones. */
    public Set<Mask> masksFrom(long version) {
        return Stream.concat(
                        at(version).parts().stream(),
                        commits.stream().skip(commitsUpTo(version)).flatMap(commit -> commit.added().stream()))
                .flatMap(part -> Stream.ofNullable(part.mask()))
                .filter(mask -> !mask.inline())
                .collect(Collectors.toSet());
    }

    /** A part, and a definition that it can be read by. */
    public record OwnPart(Part part, TableDefinition definition) {}

    /** The parts of all these versions that are in the table's own directory, as a link's are not. */
    public List<OwnPart> ownParts() {
        Map<String, OwnPart> parts = new HashMap<>();
        TableDefinition definition = oldest.definition();
        for (Part part : oldest.parts()) {
            parts.put(part.path(), new OwnPart(part, definition));
        }
        for (Commit commit : commits) {
            LogMetadata metadata = commit.metadata();
            definition = metadata == null ? definition : metadata.definition();
            for (Part part : commit.added()) {
                parts.put(part.path(), new OwnPart(part, definition));
            }
        }
        return parts.values().stream().filter(own -> !own.definition().isLink()).toList();
    }

    /** The versions in a range of these. */
    public RetainedLog between(long first, long last) {
        return new RetainedLog(at(first), commits.subList(commitsUpTo(first), commitsUpTo(last)));
    }

    /** The newest version that has none of these parts. */
    public Optional<Snapshot> newestWithout(Set<String> paths) {
        Set<String> present = new HashSet<>(Part.paths(oldest.parts()));
        present.retainAll(paths);
        long found = present.isEmpty() ? oldest.version() : -1;
        for (Commit commit : commits) {
            commit.removedPaths().forEach(present::remove);
            commit.added().stream().map(Part::path).filter(paths::contains).forEach(present::add);
            found = present.isEmpty() ? commit.summary().version() : found;
        }
        return found < 0 ? Optional.empty() : Optional.of(at(found));
    }

    private int commitsUpTo(long version) {
        return Math.toIntExact(Math.max(0, version - oldest.version()));
    }
}

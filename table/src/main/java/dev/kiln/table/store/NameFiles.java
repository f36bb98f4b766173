package dev.kiln.table.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.store.NameRevision;
import dev.kiln.metadata.store.NameRevision.Subject;
import dev.kiln.table.files.Location;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The published {@link NameRevision}s of a warehouse: a directory for each table, namespace or plain view, and a file for each. */
public record NameFiles(Location warehouse) {
    private static final String OF_TABLE = "_kiln_names";
    private static final String NAMESPACES = "namespaces";
    private static final String VIEWS = "views";
    private static final Pattern FILE_NAME = Pattern.compile("00([0-9]{18})\\.json");

    /** Oldest first. */
    public List<NameRevision> read(Subject subject, String id) {
        List<NameRevision> revisions = new ArrayList<>();
        for (Location.Entry file : files(subject, id)) {
            try {
                revisions.add(new NameRevision(
                        subject, id, numberOf(file), new String(file.location().read(), UTF_8)));
            } catch (IOException e) {
                throw ErrorCode.STORAGE_FAILED.error(
                        "Cannot read " + file.location() + ": " + e + ". Check that the warehouse can be read.", e);
            }
        }
        return revisions;
    }

    /** Oldest first. */
    public List<Location.Entry> files(Subject subject, String id) {
        return TableFiles.entries(directory(subject, id)).stream()
                .filter(file -> FILE_NAME.matcher(file.location().name()).matches())
                .sorted(Comparator.comparingLong(NameFiles::numberOf))
                .toList();
    }

    public List<String> namespaceIds() {
        return idsIn(NAMESPACES);
    }

    public List<String> viewIds() {
        return idsIn(VIEWS);
    }

    public Location directory(Subject subject, String id) {
        return switch (subject) {
            case TABLE -> Warehouse.tableRoot(warehouse, id).resolve(OF_TABLE);
            case NAMESPACE -> warehouse.resolve(NAMESPACES).resolve(id);
            case VIEW -> warehouse.resolve(VIEWS).resolve(id);
        };
    }

    /** The number of the last revision that has a file, or 0. */
    long last(Subject subject, String id) {
        return files(subject, id).stream().mapToLong(NameFiles::numberOf).max().orElse(0);
    }

    void publish(NameRevision revision) throws IOException {
        Location directory = directory(revision.subject(), revision.id());
        Location file = directory.resolve(String.format(Locale.ROOT, "%020d.json", revision.number()));
        if (!file.putOnce(revision.content().getBytes(UTF_8))) {
            throw ErrorCode.METASTORE_BEHIND.error(
                    file + " has a change that the metastore has lost. Run CALL system.recover() to adopt it.");
        }
        if (revision.number() == 1) {
            directory.parent().sync();
            directory.parent().parent().sync();
        }
    }

    private static long numberOf(Location.Entry file) {
        return Long.parseLong(file.location().name().replace(".json", ""));
    }

    private List<String> idsIn(String directory) {
        return TableFiles.entries(warehouse.resolve(directory)).stream()
                .filter(Location.Entry::isDirectory)
                .map(entry -> entry.location().name())
                .toList();
    }
}

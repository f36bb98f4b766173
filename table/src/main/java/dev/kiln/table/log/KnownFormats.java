package dev.kiln.table.log;

import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.TableDefinition;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Refuses a log that holds a record in a newer format, whether or not the work in hand would read that record. A write
 * might replace it, and a vacuum might delete files that it names.
 */
public final class KnownFormats {
    /** The newest version of {@link TableDefinition#VIEW}. */
    public static final int VIEW = 2;

    /** The newest version of every domain. Once one of them rises, this must go by the domain's name. */
    private static final int DOMAIN = 1;

    private static final Pattern VERSION = Pattern.compile("\\{\"formatVersion\":(\\d{1,9})");

    private KnownFormats() {}

    /** For a table that is about to be read or written. Whatever reads or writes a view parses its definition. */
    public static void requireKnownDomains(TableName table, Snapshot snapshot) {
        snapshot.state()
                .forEach((name, value) -> requireKnown(value, DOMAIN, () -> "The record " + name + " of " + table));
    }

    /** For all the versions whose files a vacuum must spare. */
    static void requireKnown(Snapshot oldest, List<Commit> commits) {
        requireKnownView(oldest.metadata());
        oldest.state().forEach(KnownFormats::requireKnownDomain);
        for (Commit commit : commits) {
            Optional.ofNullable(commit.metadata()).ifPresent(KnownFormats::requireKnownView);
            commit.state().forEach((name, value) -> requireKnownDomain(name, value.orElse("")));
        }
    }

    private static void requireKnownDomain(String name, String value) {
        requireKnown(value, DOMAIN, () -> "The table's record " + name);
    }

    private static void requireKnownView(LogMetadata metadata) {
        requireKnown(
                metadata.definition().properties().getOrDefault(TableDefinition.VIEW, ""),
                VIEW,
                () -> "The definition of a materialized view");
    }

    /** A record starts with its version, so the rest need not be parsed. */
    private static void requireKnown(String record, int known, Supplier<String> what) {
        Matcher version = VERSION.matcher(record);
        int found = version.lookingAt() ? Integer.parseInt(version.group(1)) : 0;
        if (found > known) {
            throw Json.newerFormat(what.get(), found, known);
        }
    }
}

package dev.kiln.loader.load;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.sources.Position;
import dev.kiln.table.journal.BulkLines;
import dev.kiln.table.journal.Journal;
import dev.kiln.table.journal.JournalFiles;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;

/** What one load does to the record of how far its table's source has been read. It goes into the commit of the rows. */
final class PositionChange {
    private static final String DOMAIN = "kiln.sourcePosition";
    private static final String ARCHIVE = "archive";
    private static final int FORMAT_VERSION = 1;
    private static final int MAX_SHOWN_LENGTH = 2000;

    /** For a load that adds rows from elsewhere. */
    static final PositionChange NONE = new PositionChange(Kind.NONE, "", Optional.empty(), Optional.empty());

    private enum Kind {
        NONE,
        RESET,
        START,
        CONTINUE,
        ADJUST
    }

    /** A position as a snapshot has it. {@code source} is the identity of the source that it is in. */
    record Stored(String text, String source, Position position, Journal journal) {}

    private final Kind kind;
    private final String source;
    private final Optional<Stored> from;
    private final Optional<Position> to;

    private PositionChange(Kind kind, String source, Optional<Stored> from, Optional<Position> to) {
        this.kind = kind;
        this.source = source;
        this.from = from;
        this.to = to;
    }

    static Optional<Stored> storedIn(Snapshot snapshot, StoredTable table) {
        return textIn(snapshot).map(text -> {
            JsonNode json = Json.parseVersioned(text, FORMAT_VERSION, "The record of the source's position");
            Journal journal = Journal.fromJson(json.required("entries"));
            JournalFiles files = JournalFiles.of(table);
            BulkLines archive =
                    json.has(ARCHIVE) ? BulkLines.of(Journal.fromJson(json.get(ARCHIVE)), files) : BulkLines.EMPTY;
            Position position = new Position(json.required("position"), journal.lines(files), archive);
            return new Stored(text, json.required("source").asText(), position, journal);
        });
    }

    /** For a load that replaces all rows, and so needs nothing of the earlier position. */
    static PositionChange reset(String source, Optional<Position> to) {
        return new PositionChange(Kind.RESET, source, Optional.empty(), to);
    }

    /** For a load that read from a position, and is refused if the table no longer has it. */
    static PositionChange continuing(String source, Optional<Stored> from, Optional<Position> to) {
        return new PositionChange(Kind.CONTINUE, source, from, to);
    }

    /** For a first load into an empty table. It is refused if rows have come meanwhile, which may be the source's. */
    static PositionChange starting(String source, Optional<Position> to) {
        return new PositionChange(Kind.START, source, Optional.empty(), to);
    }

    /** For a load of some rows. Such loads run side by side, so in doubt it leaves the table with no position. */
    static PositionChange adjusting(String source, Optional<Stored> from, Optional<Position> to) {
        return new PositionChange(Kind.ADJUST, source, from, to);
    }

    /** Comes before the rows are read, so that the archive lists no row that arrived too late for the load. */
    PositionChange archivedBy(Transaction transaction) {
        return new PositionChange(
                kind,
                source,
                from,
                to.map(end ->
                        new Position(end.summary(), end.entries(), end.archive().storedBy(transaction))));
    }

    /** Whether it needs a commit even if no row changes. */
    boolean moves(Snapshot newest) {
        return switch (kind) {
            case NONE, ADJUST -> false;
            case START, CONTINUE -> !from.map(Stored::position).equals(to);
            case RESET ->
                textIn(newest).isPresent()
                        && !textIn(newest).equals(to.map(end -> spell(end, new Journal(List.of(), end.entries()))));
        };
    }

    /** For {@code $history}. */
    Map<String, String> parameters() {
        Map<String, String> parameters = new TreeMap<>();
        if (continues()) {
            from.ifPresent(stored -> parameters.put("from_position", show(stored.position())));
            to.ifPresent(end -> parameters.put("to_position", show(end)));
        }
        return parameters;
    }

    Change recordIn(Change change, Snapshot newest, Transaction transaction) {
        boolean asRead = textIn(newest).equals(from.map(Stored::text));
        if (continues() && !asRead) {
            throw transaction.conflict("the position from which it read its source changed meanwhile");
        }
        if (kind == Kind.START && newest.rows() > 0) {
            throw transaction.conflict("another write put rows into it during its first incremental load");
        }
        if (kind == Kind.ADJUST && !asRead) {
            return storedIn(newest, transaction.table()).map(Stored::position).equals(to)
                    ? change
                    : forget(change, newest);
        }
        if (kind == Kind.NONE) {
            return change;
        }
        return to.map(end -> change.withState(DOMAIN, spell(end, journalOf(end.entries(), transaction))))
                .orElseGet(() -> forget(change, newest));
    }

    private boolean continues() {
        return kind == Kind.START || kind == Kind.CONTINUE;
    }

    private Journal journalOf(List<String> entries, Transaction transaction) {
        List<String> earlier = from.map(stored -> stored.position().entries()).orElse(List.of());
        boolean extended = from.isPresent()
                && entries.size() >= earlier.size()
                && entries.subList(0, earlier.size()).equals(earlier);
        return extended
                ? from.orElseThrow().journal().plus(entries.subList(earlier.size(), entries.size()), transaction)
                : Journal.EMPTY.plus(entries, transaction);
    }

    private String spell(Position position, Journal entries) {
        ObjectNode json = Json.versioned(FORMAT_VERSION).put("source", source);
        json.set("position", position.summary());
        json.set("entries", entries.toJson());
        position.archive()
                .kept()
                .ifPresent(kept -> json.set(ARCHIVE, kept.journal().toJson()));
        return json.toString();
    }

    private static Change forget(Change change, Snapshot newest) {
        return textIn(newest).isPresent() ? change.withoutState(DOMAIN) : change;
    }

    private static Optional<String> textIn(Snapshot snapshot) {
        return Optional.ofNullable(snapshot.state().get(DOMAIN));
    }

    private static String show(Position position) {
        return StringUtils.abbreviate(position.summary().toString(), MAX_SHOWN_LENGTH);
    }
}

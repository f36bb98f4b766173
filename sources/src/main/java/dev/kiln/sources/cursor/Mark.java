package dev.kiln.sources.cursor;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.compat.failure.Advice;
import dev.kiln.error.ErrorCode;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.table.journal.BulkLines;
import dev.kiln.table.log.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;

/** How far a cursor has read: every row below its floor, and from there to its highest value those that it remembers. */
public final class Mark {
    /** Before the first load. */
    public static final Mark START = new Mark(Optional.empty(), Ties.NONE, Floor.at(Optional.empty()), Window.NONE);

    private static final int FIRST_VERSION = 1;
    private static final int VERSION_WITH_WINDOW = 2;

    private final Optional<Object> high;
    private final Ties ties;
    private final Floor floor;
    private final Window window;
    private final Optional<Ledger> ledger;
    private final HashedTypes types;

    Mark(Optional<Object> high, Ties ties, Floor floor, Window window) {
        this(high, ties, floor, window, Optional.empty(), HashedTypes.UNKNOWN);
    }

    private Mark(
            Optional<Object> high, Ties ties, Floor floor, Window window, Optional<Ledger> ledger, HashedTypes types) {
        this.high = high;
        this.ties = ties;
        this.floor = floor;
        this.window = window;
        this.ledger = ledger;
        this.types = types;
    }

    /** Reads what {@link #summary}, {@link #entries} and {@link #archive} gave. */
    public static Mark parse(JsonNode summary, List<String> entries, BulkLines archive, CursorColumn column) {
        DataType recorded = typeIn(summary);
        if (!recorded.equals(column.type())
                && !(Conversions.isWidening(recorded, column.type())
                        && HashedTypes.areSpeltAlike(recorded, column.type()))) {
            throw ErrorCode.SOURCE_POSITION_LOST.error("The cursorColumn " + column.name() + " was "
                    + recorded.catalogString() + " at the last load, and is now "
                    + column.type().catalogString() + ". " + Advice.FULL_LOAD);
        }
        Optional<Object> high = valueIn(summary, "cursor", column);
        Floor floor = Optional.ofNullable(summary.get("window"))
                .map(json -> new Floor(valueIn(json, "from", column), riseIn(json, column)))
                .orElse(Floor.at(high));
        List<String> ties =
                entries.stream().takeWhile(line -> !Window.isHeading(line)).toList();
        return new Mark(
                high,
                Ties.fromLines(ties),
                floor,
                Window.fromLines(entries.subList(ties.size(), entries.size())),
                Ledger.in(summary, archive),
                HashedTypes.in(summary));
    }

    /** The type that the cursor had when the summary was written. */
    public static DataType typeIn(JsonNode summary) {
        return DataType.fromDDL(Json.parseVersioned(summary.toString(), VERSION_WITH_WINDOW, "The record of the cursor")
                .required("type")
                .asText());
    }

    /** The highest value loaded. Empty before there has been a row with one. */
    public Optional<Object> high() {
        return high;
    }

    /** Whether rows may still appear below the highest value. */
    public boolean hasWindow() {
        return !floor.equals(Floor.at(high));
    }

    /** A mark without a window, whose highest value is put another way. */
    public Mark respelt(Optional<Object> value) {
        return new Mark(value, ties, Floor.at(value), Window.NONE);
    }

    public ObjectNode summary(CursorColumn column) {
        boolean hasWindow = hasWindow();
        ObjectNode json = Json.versioned(hasWindow ? VERSION_WITH_WINDOW : FIRST_VERSION);
        high.ifPresent(value -> json.put("cursor", column.format(value)));
        json.put("type", column.type().catalogString());
        ledger.ifPresent(passed -> passed.addTo(json));
        if (hasWindow) {
            ObjectNode below = json.putObject("window");
            floor.value().ifPresent(value -> below.put("from", column.format(value)));
            floor.next().ifPresent(rise -> {
                below.put("next", column.format(rise.value()))
                        .put("seen", rise.seen().toString());
                rise.awaited().ifPresent(awaited -> {
                    below.set("started", Json.of(awaited.started()));
                    below.set("continued", Json.of(awaited.continued()));
                });
            });
        }
        types.addTo(json);
        return json;
    }

    public List<String> entries() {
        return Stream.concat(ties.toLines().stream(), window.toLines().stream()).toList();
    }

    public BulkLines archive() {
        return ledger.map(Ledger::archive).orElse(BulkLines.EMPTY);
    }

    Ties ties() {
        return ties;
    }

    Floor floor() {
        return floor;
    }

    Window window() {
        return window;
    }

    Optional<Ledger> ledger() {
        return ledger;
    }

    HashedTypes types() {
        return types;
    }

    Mark with(Optional<Ledger> passed, HashedTypes hashed) {
        return new Mark(high, ties, floor, window, passed, hashed);
    }

    Mark readingFrom(Floor other) {
        return new Mark(high, ties, other, window, ledger, types);
    }

    boolean hasSameRowsAs(Mark other) {
        return high.equals(other.high)
                && floor.value().equals(other.floor.value())
                && ties.equals(other.ties)
                && window.equals(other.window);
    }

    private static Optional<Floor.Rise> riseIn(JsonNode window, CursorColumn column) {
        return valueIn(window, "next", column)
                .map(value -> new Floor.Rise(
                        value,
                        Instant.parse(window.required("seen").asText()),
                        Optional.ofNullable(window.get("started"))
                                .map(started ->
                                        new OpenTransactions(texts(started), texts(window.required("continued"))))));
    }

    private static Optional<Object> valueIn(JsonNode json, String key, CursorColumn column) {
        return Optional.ofNullable(json.get(key)).map(value -> column.parse(value.asText()));
    }

    static List<String> texts(JsonNode array) {
        List<String> texts = new ArrayList<>();
        array.forEach(item -> texts.add(item.asText()));
        return texts;
    }
}

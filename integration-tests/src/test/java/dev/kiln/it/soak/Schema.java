package dev.kiln.it.soak;

import dev.kiln.it.KilnSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The soak's tables and views. Lanes share partitions, so merges mix their rows and their changes conflict. */
final class Schema {
    /** Inserted into, and changed row by row. */
    static final String EVENTS = "events";
    /** Parquet, loaded from {@link #EVENTS} by ranges. */
    static final String COPIES = "copies";
    /** Loaded incrementally from files. */
    static final String DROPS = "drops";
    /** A replacing table. */
    static final String LATEST = "latest";

    /** Has a unique key, whose rows move between partitions. Its lanes start narrow, and its parts are moved. */
    static final String KEYED = "keyed";

    static final List<String> TABLES = List.of(EVENTS, COPIES, DROPS, LATEST, KEYED);
    static final List<View> VIEWS = List.of(
            new View("daily", EVENTS, Lens.BY_DAY, "ON COMMIT", Lens.BY_DAY.sql(EVENTS)),
            new View(
                    "overall",
                    EVENTS,
                    Lens.BY_LANE,
                    "MANUAL",
                    "SELECT lane, sum(facts) AS facts, sum(amount) AS amount, max(last) AS last FROM daily GROUP BY lane"),
            new View("copied", COPIES, Lens.BY_DAY, "MANUAL", Lens.BY_DAY.sql(COPIES)),
            new View("standing", LATEST, Lens.BY_LANE, "MANUAL", Lens.BY_LANE.sql(LATEST)),
            new View("keys", KEYED, Lens.BY_DAY, "MANUAL", Lens.BY_DAY.sql(KEYED)));
    static final List<String> ALL =
            Stream.concat(TABLES.stream(), VIEWS.stream().map(View::name)).toList();

    /** {@code table} is at the bottom of its chain, and {@code lens} is what the chain makes of it. */
    record View(String name, String table, Lens lens, String refresh, String query) {}

    private Schema() {}

    static List<String> statements(Path drops) {
        String layout = " PARTITIONED BY (months(day)) TBLPROPERTIES (orderByKey = 'id'";
        String columns = " (" + Fact.COLUMNS + ")";
        return Stream.concat(
                        Stream.of(
                                "CREATE TABLE " + EVENTS + columns + layout + ")",
                                "CREATE TABLE " + COPIES + columns + " USING parquet" + layout + ", source = '"
                                        + KilnSpark.CATALOG + ".default.default." + EVENTS + "')",
                                "CREATE TABLE " + DROPS + columns + layout + ", source = '" + drops
                                        + "', sourceFormat = 'csv')",
                                "CREATE TABLE " + LATEST + columns.replace("bigint", "bigint NOT NULL")
                                        + " TBLPROPERTIES (orderByKey = 'id', mergeMode = 'replacing', versionColumn = 'amount')",
                                "CREATE TABLE " + KEYED + columns.replace("lane int", "lane tinyint") + layout
                                        + ", uniqueKey = 'id', recompressAfter = 'day + 1 day', moveAfter = 'day + 1 day', coldLocation = '"
                                        + drops.resolveSibling("cold") + "')"),
                        VIEWS.stream()
                                .map(view -> "CREATE MATERIALIZED VIEW " + view.name() + " REFRESH " + view.refresh()
                                        + " AS " + view.query()))
                .toList();
    }
}

package dev.kiln.it.soak;

import static java.util.stream.Collectors.joining;

import dev.kiln.error.ErrorKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A lane's writes. Each returns, once it is known, whether it took effect, and then tells the model. */
final class Writes {
    private static final int DAYS_PER_LANE = 3;
    private static final int REPLACED_KEYS = 8;

    private final Line line;
    private final Random random;
    private final Path drops;
    private final int lane;
    private long serial;

    Writes(Line line, Random random, Path drops) {
        this.line = line;
        this.random = random;
        this.drops = drops;
        this.lane = line.lane();
    }

    boolean insert() {
        List<Fact> fresh = fresh();
        return once(Schema.EVENTS, "INSERT INTO events " + Fact.values(fresh), with(Schema.EVENTS, fresh));
    }

    boolean insertWithRequestId() {
        List<Fact> fresh = fresh();
        return untilAcknowledged(
                Schema.EVENTS,
                "INSERT INTO events " + Fact.values(fresh),
                requestId(),
                with(Schema.EVENTS, fresh),
                System.nanoTime());
    }

    boolean update() {
        int rest = random.nextInt(2);
        return once(
                Schema.EVENTS,
                "UPDATE events SET amount = amount + 7 WHERE lane = " + lane + " AND id % 2 = " + rest,
                facts(Schema.EVENTS).stream()
                        .map(fact -> fact.id() % 2 == rest ? fact.plus(7) : fact)
                        .toList());
    }

    /** Takes the older half of the lane's rows, which also keeps the tables small. */
    boolean delete() {
        String table = random.nextInt(3) == 0 ? Schema.DROPS : Schema.EVENTS;
        List<Fact> facts = facts(table);
        long last = facts.stream()
                .mapToLong(Fact::id)
                .sorted()
                .skip(facts.size() / 2)
                .findFirst()
                .orElse(0);
        return once(
                table,
                "DELETE FROM " + table + " WHERE lane = " + lane + " AND id <= " + last,
                facts.stream().filter(fact -> fact.id() > last).toList());
    }

    boolean merge() {
        List<Fact> changes = Stream.concat(
                        fresh().stream(), facts(Schema.EVENTS).stream().limit(2).map(fact -> fact.plus(1)))
                .toList();
        return once(
                Schema.EVENTS,
                "MERGE INTO events e USING (SELECT * FROM " + Fact.values(changes)
                        + " v(lane, day, id, amount)) c ON e.id = c.id"
                        + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
                with(Schema.EVENTS, changes));
    }

    boolean upsert() {
        List<Fact> versions = random.ints(3, 0, REPLACED_KEYS)
                .distinct()
                .mapToObj(key -> new Fact(lane, day(), id(key), ++serial))
                .toList();
        return once(Schema.LATEST, "INSERT INTO latest " + Fact.values(versions), with(Schema.LATEST, versions));
    }

    boolean upsertByKey() {
        List<Fact> versions = random.ints(4, 0, REPLACED_KEYS)
                .mapToObj(key -> new Fact(lane, day(), id(key), ++serial))
                .toList();
        return once(Schema.KEYED, "INSERT INTO keyed " + Fact.values(versions), with(Schema.KEYED, versions));
    }

    boolean changeByKey() {
        int rest = random.nextInt(3);
        String where = " WHERE lane = " + lane + " AND id % 3 = " + rest;
        Stream<Fact> facts = facts(Schema.KEYED).stream();
        return random.nextBoolean()
                ? once(
                        Schema.KEYED,
                        "DELETE FROM keyed" + where,
                        facts.filter(fact -> fact.id() % 3 != rest).toList())
                : once(
                        Schema.KEYED,
                        "UPDATE keyed SET amount = amount + 7" + where,
                        facts.map(fact -> fact.id() % 3 == rest ? fact.plus(7) : fact)
                                .toList());
    }

    boolean loadRange() {
        LocalDate start = firstDay().plusDays(random.nextInt(2));
        LocalDate end = start.plusDays(2);
        Predicate<Fact> inRange =
                fact -> !fact.day().isBefore(start) && fact.day().isBefore(end);
        List<Fact> after = Stream.concat(
                        facts(Schema.COPIES).stream().filter(inRange.negate()),
                        facts(Schema.EVENTS).stream().filter(inRange))
                .toList();
        String sql = "CALL system.load(table => 'copies', start_date => '" + start + "', end_date => '" + end
                + "', allow_empty => true)";
        return random.nextBoolean()
                ? once(Schema.COPIES, sql, after)
                : untilAcknowledged(Schema.COPIES, sql, requestId(), after, System.nanoTime());
    }

    /** The write begins when the file appears, since any lane's load may take it. */
    boolean loadIncremental() {
        List<Fact> fresh = fresh();
        long began = System.nanoTime();
        try {
            Path draft = Files.writeString(
                    drops.resolveSibling("draft" + lane),
                    fresh.stream()
                            .map(fact -> fact.toString().replace('|', ','))
                            .collect(joining("\n", "lane,day,id,amount\n", "\n")));
            Files.move(draft, drops.resolve(fresh.get(0).id() + ".csv"), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return untilAcknowledged(
                Schema.DROPS,
                "CALL system.load(table => 'drops', incremental => true)",
                random.nextBoolean() ? requestId() : "",
                with(Schema.DROPS, fresh),
                began);
    }

    /** A write that is not repeated. If it is not acknowledged, the next read settles it for good. */
    private boolean once(String table, String sql, List<Fact> after) {
        long began = System.nanoTime();
        Reply reply = line.run(sql);
        boolean landed = reply.succeeded();
        // Any other error says that nothing was changed, and the checker holds it to that.
        if (reply.outcome() == Reply.Outcome.LOST || reply.kind() == ErrorKind.COMMIT_UNKNOWN) {
            List<String> rows = line.insist(() -> line.read(table, Lens.ROWS)).rows();
            landed = History.share(rows, lane).equals(Lens.ROWS.of(after));
            line.records().tally().count("unacknowledged writes found " + (landed ? "whole" : "absent"));
        }
        if (landed) {
            line.records().history().wrote(table, lane, new History.State(after, began, System.nanoTime()));
        }
        return landed;
    }

    /** Now and then the acknowledgement is taken to be lost too, and the write is sent once more. */
    private boolean untilAcknowledged(String table, String sql, String requestId, List<Fact> after, long began) {
        line.insist(() -> line.run(sql, requestId));
        line.records().history().wrote(table, lane, new History.State(after, began, System.nanoTime()));
        if (random.nextInt(4) == 0 && line.run(sql, requestId).succeeded()) {
            line.records().tally().count("acknowledged writes sent again");
        }
        return true;
    }

    private List<Fact> facts(String table) {
        return line.records().history().facts(table, lane);
    }

    private List<Fact> with(String table, List<Fact> changes) {
        Map<Long, Fact> byId = new TreeMap<>();
        Stream.concat(facts(table).stream(), changes.stream()).forEach(fact -> byId.put(fact.id(), fact));
        return List.copyOf(byId.values());
    }

    private List<Fact> fresh() {
        return IntStream.range(0, 2 + random.nextInt(5))
                .mapToObj(unused -> new Fact(lane, day(), id(++serial), random.nextInt(1000)))
                .toList();
    }

    private long id(long number) {
        return lane * 1_000_000_000L + number;
    }

    private String requestId() {
        return "request-" + id(++serial);
    }

    private LocalDate day() {
        return firstDay().plusDays(random.nextInt(DAYS_PER_LANE));
    }

    /** Each lane has a few days of two months. */
    private LocalDate firstDay() {
        return LocalDate.of(2025, 1 + random.nextInt(2), 1 + lane * DAYS_PER_LANE);
    }
}

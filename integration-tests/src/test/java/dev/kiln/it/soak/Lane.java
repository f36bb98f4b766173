package dev.kiln.it.soak;

import dev.kiln.error.KilnException;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.StoredTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** One user, who does one thing after another. */
final class Lane {
    private final Line line;
    private final Sessions observer;
    private final Random random;
    private final Writes writes;

    /** {@code observer} is asked which versions a view claims. */
    Lane(Line line, Sessions observer, long seed, Path drops) {
        this.line = line;
        this.observer = observer;
        this.random = new Random(seed);
        this.writes = new Writes(line, random, drops);
    }

    /** Counts the action if it succeeds. */
    void perform(Action action) {
        boolean succeeded =
                switch (action) {
                    case INSERT -> writes.insert();
                    case INSERT_WITH_REQUEST_ID -> writes.insertWithRequestId();
                    case UPDATE -> writes.update();
                    case DELETE -> writes.delete();
                    case MERGE -> writes.merge();
                    case UPSERT -> writes.upsert();
                    case UPSERT_BY_KEY -> writes.upsertByKey();
                    case CHANGE_BY_KEY -> writes.changeByKey();
                    case WIDEN -> widen();
                    case LOAD_RANGE -> writes.loadRange();
                    case LOAD_INCREMENTAL -> writes.loadIncremental();
                    case REFRESH -> refresh(any(Schema.VIEWS), random.nextInt(5) == 0 ? " FULL" : "");
                    case REBUILD_TABLE -> rebuildTable();
                    case REBUILD_VIEW -> rebuild(any(Schema.VIEWS).name(), "");
                    case OPTIMIZE -> optimize();
                    case VACUUM -> vacuum();
                    case CHECK ->
                        line.run("CALL system.check(table => '" + any(Schema.ALL) + "')")
                                .succeeded();
                    case READ ->
                        line.read(any(Schema.TABLES), random.nextBoolean() ? Lens.ROWS : any(List.of(Lens.values())))
                                .succeeded();
                    case AUDIT_VIEW -> audit(any(Schema.VIEWS), History.ANY_AGE);
                };
        if (succeeded) {
            line.records().tally().count(action);
        }
    }

    /** Afterwards the view must have every write that was acknowledged before. */
    boolean refresh(Schema.View view, String mode) {
        long began = System.nanoTime();
        return line.run("REFRESH MATERIALIZED VIEW " + view.name() + mode).succeeded()
                && line.read(view.table(), view.lens(), "SELECT * FROM " + view.name(), began)
                        .succeeded();
    }

    /** Reads a version of a view, and its table at the version that it claims through its chain. */
    boolean audit(Schema.View view, long notBefore) {
        long began = System.nanoTime();
        long version;
        Snapshot claimed;
        try {
            StoredTable stored = observer.pin(view.name()).stored();
            claimed = stored.newest();
            version = claimed.version();
            while (ViewState.of(claimed).isPresent()) {
                Map.Entry<String, Long> source = ViewState.of(claimed)
                        .get()
                        .sourceVersions()
                        .entrySet()
                        .iterator()
                        .next();
                claimed = stored.warehouse().table(source.getKey()).at(source.getValue());
            }
        } catch (KilnException e) {
            line.records()
                    .errors()
                    .note(
                            "the claims of " + view.name() + " VERSION AS OF",
                            Reply.of(() -> {
                                throw e;
                            }),
                            began);
            return false;
        }
        Reply rows = line.run("SELECT * FROM " + view.name() + " VERSION AS OF " + version);
        Reply source = line.read(
                view.table(),
                Lens.ROWS,
                Lens.ROWS.sql(view.table() + " VERSION AS OF " + claimed.version()),
                notBefore);
        if (!rows.succeeded() || !source.succeeded()) {
            return false;
        }
        line.records().history().saw(new History.Audit(view, version, rows.rows(), source.rows()));
        return true;
    }

    boolean vacuum() {
        Runnable end = line.records().errors().begin(Errors.Cause.VACUUM);
        Reply reply = line.vacuum("retain_hours => 0");
        end.run();
        return reply.rows().stream().anyMatch(row -> !row.split("\\|", -1)[3].equals("0"));
    }

    /** Takes the type one step further, if there is one. Only one lane does, since a step back is refused. */
    private boolean widen() {
        if (line.lane() != 1) {
            return false;
        }
        Reply type = line.run("SELECT typeof(max(lane)) FROM " + Schema.KEYED);
        List<String> types = List.of("tinyint", "smallint", "int", "bigint", "bigint");
        return type.succeeded()
                && line.run("ALTER TABLE " + Schema.KEYED + " ALTER COLUMN lane TYPE "
                                + types.get(types.indexOf(type.rows().get(0)) + 1))
                        .succeeded();
    }

    private boolean optimize() {
        Reply reply = line.run(
                "CALL system.optimize(table => '" + any(Schema.ALL) + "', full => " + random.nextBoolean() + ")");
        return reply.succeeded() && !reply.rows().get(0).split("\\|", -1)[1].equals("0");
    }

    /** A new layout runs to its end, or it would be in the way of later rebuilds that ask for the other. */
    private boolean rebuildTable() {
        String table = any(Schema.TABLES);
        if (table.equals(Schema.LATEST) || random.nextBoolean()) {
            return rebuild(table, random.nextInt(3) == 0 ? ", max_batches => 1" : "");
        }
        return abortRebuild(table) && rebuild(table, ", order_by => '" + any(List.of("id", "day, id")) + "'");
    }

    private boolean rebuild(String name, String arguments) {
        Reply reply = line.run(rebuildOf(name) + ", batch_rows => 60" + arguments + ")");
        if (reply.isOfRebuildThatLostAPart()) {
            abortRebuild(name);
        }
        return reply.succeeded() && reply.rows().get(0).startsWith("swapped");
    }

    private boolean abortRebuild(String name) {
        Runnable end = line.records().errors().begin(Errors.Cause.ABORT, rebuildOf(name));
        Reply reply = line.run(rebuildOf(name) + ", abort => true)");
        end.run();
        return reply.succeeded();
    }

    private static String rebuildOf(String name) {
        return "CALL system.rebuild(table => '" + name + "'";
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

package dev.kiln.engine.part;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Engine;
import dev.kiln.engine.WriteWatch;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.Sql;
import dev.kiln.error.KilnException;
import java.util.List;

/**
 * The outcome of a {@link LatestVersions}, kept in the engine as one bit for each row. Testing the bit costs about a tenth of
 * choosing among the versions again.
 */
final class RowMask {

    private final Engine engine;
    private final LatestVersions versions;
    private final FlatDictionary dictionary;

    private RowMask(Engine engine, LatestVersions versions) {
        this.engine = engine;
        this.dictionary = new FlatDictionary(engine);
        this.versions = versions;
    }

    static RowMask decide(
            Engine engine,
            Relation.EngineTable mounted,
            LatestVersions versions,
            int threads,
            Cancellation cancellation) {
        RowMask mask = new RowMask(engine, versions);
        try {
            mask.load(new Relation.Subquery(versions.winnersIn(mounted)), threads, cancellation);
            return mask;
        } catch (RuntimeException e) {
            mask.drop();
            throw e;
        }
    }

    LatestVersions versions() {
        return versions;
    }

    long bytes() {
        return versions.rows() / Byte.SIZE;
    }

    Expr isSet() {
        Expr word = Expr.call(
                "dictGet", dictionary.reference(), Literals.string("bits"), wordOf(LatestVersions.ROW_NUMBER));
        return Expr.call("bitTest", word, bitOf(LatestVersions.ROW_NUMBER));
    }

    void drop() {
        dictionary.drop();
    }

    private void load(Relation.Subquery winners, int threads, Cancellation cancellation) {
        Expr row = winners.column(0);
        Expr bit = Expr.call("bitShiftLeft", Expr.call("toUInt64", Literals.number(1)), bitOf(row));
        Query bits = Query.from(winners)
                .select(List.of(wordOf(row), Expr.call("groupBitOr", bit)))
                .groupBy(List.of(wordOf(row)));
        WriteWatch spills = new WriteWatch(engine);
        try {
            dictionary.load(
                    "n UInt64, bits UInt64",
                    words -> {
                        engine.execute(
                                "INSERT INTO " + Sql.of(words) + " " + Sql.withSettings(bits, threads)
                                        + ", max_final_threads = " + threads,
                                cancellation);
                        spills.requireNoneFailed();
                        return versions.rows() / Long.SIZE;
                    },
                    cancellation);
        } catch (KilnException e) {
            throw spills.explain(e);
        }
    }

    private static Expr wordOf(Expr row) {
        return Expr.call("bitShiftRight", row, Literals.number(Integer.numberOfTrailingZeros(Long.SIZE)));
    }

    private static Expr bitOf(Expr row) {
        return Expr.call("bitAnd", row, Literals.number(Long.SIZE - 1));
    }
}

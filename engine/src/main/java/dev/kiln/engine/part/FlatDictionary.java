package dev.kiln.engine.part;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Engine;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.Sql;
import dev.kiln.error.KilnException;
import java.util.UUID;
import java.util.function.ToLongFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A dictionary in the engine's memory, whose keys are small numbers that index an array. */
final class FlatDictionary {
    private static final Logger LOG = LoggerFactory.getLogger(FlatDictionary.class);

    private final Engine engine;
    private final Relation.EngineTable name = new Relation.EngineTable(
            Engine.DATABASE, "d_" + UUID.randomUUID().toString().replace("-", ""));

    FlatDictionary(Engine engine) {
        this.engine = engine;
    }

    /** The first argument of the engine's functions of dictionaries. */
    Expr reference() {
        return Literals.string(name.database() + "." + name.name());
    }

    /**
     * A dictionary's own query cannot be cancelled, so its rows are put into a table beforehand.
     *
     * @param columns their names and types. The key is {@code n}
     * @param fill inserts the rows, and returns a number that no key exceeds
     */
    void load(String columns, ToLongFunction<Relation.EngineTable> fill, Cancellation cancellation) {
        Relation.EngineTable rows = new Relation.EngineTable(name.database(), name.name() + "_rows");
        try {
            engine.execute("CREATE TABLE " + Sql.of(rows) + " (" + columns + ") ENGINE = Memory", cancellation);
            long size = fill.applyAsLong(rows) + 2;
            engine.execute(
                    "CREATE OR REPLACE DICTIONARY " + Sql.of(name) + " (" + columns
                            + ") PRIMARY KEY n SOURCE(CLICKHOUSE(DB '"
                            + rows.database() + "' TABLE '" + rows.name() + "')) LAYOUT(FLAT(INITIAL_ARRAY_SIZE " + size
                            + " MAX_ARRAY_SIZE " + size + ")) LIFETIME(0)",
                    cancellation);
            engine.execute("SYSTEM RELOAD DICTIONARY " + Sql.of(name), cancellation);
        } finally {
            discard("TABLE", rows);
        }
    }

    void drop() {
        discard("DICTIONARY", name);
    }

    private void discard(String kind, Relation.EngineTable object) {
        try {
            engine.executeToEnd(
                    "DROP " + kind + " IF EXISTS " + Sql.of(object) + " SYNC SETTINGS check_table_dependencies = 0");
        } catch (KilnException e) {
            LOG.debug("Left {} to go with the engine", object, e);
        }
    }
}

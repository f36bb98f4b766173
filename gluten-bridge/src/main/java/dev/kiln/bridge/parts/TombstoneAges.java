package dev.kiln.bridge.parts;

import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.log.Part;
import java.util.List;
import java.util.stream.Stream;

/**
 * A tombstone is as old as its part until it is merged. Then its time goes with it in a column that users never see, or
 * a table that is merged often would never have an old one. Every estimate errs on the young side.
 */
final class TombstoneAges {
    private static final String COLUMN = "_deleted_at";

    private TombstoneAges() {}

    static boolean areKept(TableDefinition definition) {
        return definition.replacing().isPresent()
                && TableProperty.TOMBSTONE_RETENTION
                        .givenIn(definition.properties())
                        .isPresent();
    }

    static TableShape shape(TableDefinition definition) {
        return definition.shape().withColumn(new ColumnShape(COLUMN, EngineType.Plain.INT64));
    }

    static TableShape shapeForMerging(TableDefinition definition, List<Part> parts) {

        return definition
                .shape()
                .withColumn(
                        new ColumnShape(COLUMN, EngineType.Plain.INT64, ofTombstones(definition, lastWritten(parts))));
    }

    static Expr lastWritten(List<Part> parts) {
        return Literals.number(parts.stream().mapToLong(Part::writtenAt).max().orElseThrow());
    }

    /** What to select from rows of {@link #shape} in order to write them in it again. */
    static List<Expr> columns(TableDefinition definition, Expr partWrittenAt) {
        return Stream.concat(
                        definition.columns().stream().map(TableColumn::reference),
                        Stream.of(deletedAt(definition, partWrittenAt)))
                .toList();
    }

    /** In milliseconds since the epoch, over rows of {@link #shape}; 0 for a row that is no tombstone. */
    static Expr deletedAt(TableDefinition definition, Expr partWrittenAt) {
        Expr recorded = Expr.column(COLUMN);
        return ofTombstones(
                definition, Expr.call("if", recorded.infix(">", Literals.number(0)), recorded, partWrittenAt));
    }

    private static Expr ofTombstones(TableDefinition definition, Expr time) {
        return Expr.call(
                "toInt64",
                Expr.call("if", definition.replacing().orElseThrow().isTombstone(), time, Literals.number(0)));
    }
}

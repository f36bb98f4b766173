package dev.kiln.sources;

import dev.kiln.catalog.SourceNames;
import dev.kiln.compat.Frames;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.cursor.CommitHorizon;
import dev.kiln.sources.cursor.Cursor;
import dev.kiln.sources.cursor.CursorColumn;
import dev.kiln.sources.cursor.Mark;
import dev.kiln.sources.cursor.Spools;
import dev.kiln.sources.cursor.Updates;
import dev.kiln.table.definition.TableProperty;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/** A table that Spark can read. With a {@link Cursor}, loads of it can continue. */
final class TableSource implements Source {
    private final SparkSession spark;
    private final SourceSpec spec;
    private final CursorSpec cursorSpec;
    private final Spools spools = new Spools();

    TableSource(SparkSession spark, SourceSpec spec) {
        this.spark = spark;
        this.spec = spec;
        this.cursorSpec = new CursorSpec(spec);
    }

    @Override
    public Optional<Dataset<Row>> peek(Typing typing) {
        Dataset<Row> rows = read();
        cursorSpec.columnIn(rows.schema());
        return Optional.of(rows);
    }

    @Override
    public Extract readAll(Typing typing) {
        return spec.setting(TableProperty.CURSOR_COLUMN).isPresent()
                ? readAfter(typing, Optional.empty(), OptionalLong.empty())
                : new Extract(Optional.of(read()), Optional.empty());
    }

    @Override
    public Extract readAfter(Typing typing, Optional<Position> position, OptionalLong maxRows) {
        Dataset<Row> rows = read();
        CursorColumn column = cursorSpec.columnIn(rows.schema()).orElseThrow();
        Mark from = position.map(found -> Mark.parse(found.summary(), found.entries(), found.archive(), column))
                .orElse(Mark.START);
        Cursor.Step step = cursor(rows, column).after(from, new CommitHorizon.Unknown(Instant.now()), maxRows);
        return new Extract(
                step.rows(),
                Optional.of(new Position(
                        step.end().summary(column),
                        step.end().entries(),
                        step.end().archive())));
    }

    @Override
    public Extract readAgain(Typing typing, Position position) {
        Dataset<Row> rows = read();
        CursorColumn column = cursorSpec.columnIn(rows.schema()).orElseThrow();
        Mark mark = Mark.parse(position.summary(), position.entries(), position.archive(), column);
        return new Extract(Optional.of(cursor(rows, column).upTo(mark)), Optional.of(position));
    }

    @Override
    public String identity() {
        return cursorSpec.sourceIdentity();
    }

    @Override
    public void close() {
        spools.close();
    }

    private Cursor cursor(Dataset<Row> rows, CursorColumn column) {
        return new Cursor(rows, true, column, cursorSpec.rowIdentity(List.of(rows.columns()), List.of()), spools);
    }

    private Dataset<Row> read() {
        Map<String, String> options = new HashMap<>(spec.optionsWithSecrets(spark));
        options.keySet().removeIf(Updates.OPTION::equalsIgnoreCase);
        Dataset<Row> table = spark.read().options(options).table(new SourceNames(spark).table(spec.location()));
        LogicalPlan plan = Frames.planOf(table);
        plan.refresh();
        if (SourceQuery.nodes(plan).anyMatch(node -> node instanceof LogicalRelation)) {
            Frames.recache(spark, plan);
        }
        return CheckedScans.in(table);
    }
}

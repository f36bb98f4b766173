package dev.kiln.offload.aggregate;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Doubts;
import dev.kiln.offload.expression.Range;
import dev.kiln.offload.expression.Translator;
import dev.kiln.offload.expression.Value;
import dev.kiln.table.types.StoredTypes;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.expressions.WindowSpecDefinition;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.TimestampNTZType;

/** A window's partitions and order, to which calls can be applied with any frame. */
final class EngineWindow {
    private static final Expr OFFSET_KEY_TYPE = Literals.string("Nullable(Int64)");

    private final WindowSpecDefinition definition;
    private final Translator translator;
    private final long maxRows;
    private final List<Expr> partition;
    private final List<Query.Order> order;

    EngineWindow(WindowSpecDefinition definition, Translator translator, long maxRows) {
        this.definition = definition;
        this.translator = translator;
        this.maxRows = maxRows;
        EngineAggregates groups = new EngineAggregates(translator, maxRows, true);
        this.partition = ScalaInterop.list(definition.partitionSpec()).stream()
                .map(key -> groups.key(key).expr())
                .distinct()
                .toList();
        this.order = SortKeys.of(ScalaInterop.list(definition.orderSpec()), translator);
    }

    Value translate(Expression expression) {
        return translator.translate(expression);
    }

    /** Spark counts a partition's rows in an int. */
    long maxRows() {
        return Math.max(1, Math.min(maxRows, Integer.MAX_VALUE));
    }

    /** The frame that the query gives, or Spark's default. */
    Frame frame() {
        return Frame.of(definition);
    }

    Expr call(Frame frame, String function, Expr... arguments) {
        return over(frame, Expr.call(function, arguments));
    }

    EngineAggregates aggregates(Frame frame) {
        return new EngineAggregates(
                translator, frame.maxRows(maxRows()), frame.mayBeEmpty(), false, call -> over(frame, call));
    }

    private Expr over(Frame frame, Expr call) {
        return new Expr.Over(
                call,
                partition,
                frame.byRows() || frame.reach() == 0 ? order : List.of(offsetKey(frame.reach(), frame.unit())),
                frame.inUnitsOf(frame.unit()).sql());
    }

    /**
     * The sort key as a number of units to which the engine can add offsets. It finds the wrong frames unless NULL sorts as
     * the least value, so where NULL is to be the greatest, both the key and the direction are reversed.
     */
    private Query.Order offsetKey(long reach, long unit) {
        Declined.unless(definition.orderSpec().size() == 1, "a frame has offsets in several sort keys");
        SortOrder sort = definition.orderSpec().head();
        Value key = translator.translate(sort.child());
        Expr units = key.expr();
        Range offsets = Range.of(-reach, reach);
        Range room = Optional.ofNullable(Range.ofType(key.type()))
                .orElseThrow(() ->
                        new Declined("a frame has offsets in " + key.type().simpleString()));
        if (key.type() instanceof DecimalType decimal) {
            Declined.unless(
                    key.bounds()
                                    .fits(new DecimalType(
                                            Math.max(decimal.scale(), Decimal.MAX_LONG_DIGITS()), decimal.scale()))
                            && decimal.scale() <= Decimal.MAX_LONG_DIGITS(),
                    "a frame has offsets in a decimal of more than 18 digits");
            units = translator.translate(new UnscaledValue(sort.child())).expr();
            room = new Range(
                    room.min().movePointRight(decimal.scale()), room.max().movePointRight(decimal.scale()));
        } else if (StoredTypes.isTimestamp(key.type())) {
            // Spark adds whole days on the clock.
            Declined.unless(
                    reach < TimeUnit.DAYS.toMicros(1)
                            || key.type() instanceof TimestampNTZType
                            || DateTimeUtils.getZoneId(SQLConf.get().sessionLocalTimeZone())
                                    .getRules()
                                    .isFixedOffset(),
                    "a frame of days is in a zone that changes its offset");
            units = Expr.call("toUnixTimestamp64Micro", units);
        }
        Declined.unless(offsets.isWithin(room), "a frame's offset does not fit its key");
        // A double holds the key exactly, and so its quotient by a power of two.
        long limit = room.max()
                        .min(BigDecimal.valueOf(unit == 1 ? Long.MAX_VALUE : 1L << 53))
                        .longValueExact()
                - reach;
        Expr integer = Expr.call("CAST", units, OFFSET_KEY_TYPE);
        int scale = key.type() instanceof DecimalType decimal ? decimal.scale() : 0;
        if (!key.bounds().isWithin(new Range(BigDecimal.valueOf(-limit, scale), BigDecimal.valueOf(limit, scale)))) {
            integer = Doubts.raising(
                            key.withExpr(integer),
                            Doubts.outside(integer, Range.of(-limit, limit)),
                            "the end of a frame overflows")
                    .expr();
        }
        if (unit > 1) {
            integer = integer.infix("/", Literals.number(unit));
        }
        boolean ascending = key.nullable() ? sort.nullOrdering().equals(NullsFirst$.MODULE$) : sort.isAscending();
        return new Query.Order(
                ascending == sort.isAscending() ? integer : Expr.call("negate", integer), ascending, ascending);
    }
}

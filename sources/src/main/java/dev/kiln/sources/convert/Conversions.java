package dev.kiln.sources.convert;

import static dev.kiln.sources.convert.NumberConversions.require;

import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.SparkTypes;
import dev.kiln.metadata.Names;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.io.Serializable;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.AnsiIntervalType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Chooses the conversion between two types. Spark's casts, even in ANSI mode, drop fractions, times of day and zones;
 * these fail instead.
 *
 * @param zone in which times without one are read
 * @param datePattern how text spells a date; null for ISO
 * @param timestampPattern how text spells a timestamp; null for ISO
 * @param ofTextFiles whether the values are those of CSV or JSON files, whose options can name other spellings
 * @param inferred the keys of the names of those columns whose types nobody has declared
 * @param keepsDigits whether text becomes a number only if that prints with the same digits
 */
public record Conversions(
        String zone,
        @Nullable String datePattern,
        @Nullable String timestampPattern,
        boolean ofTextFiles,
        Set<String> inferred,
        boolean keepsDigits)
        implements Serializable {
    private static final String DAY = "\\s*[+-]?\\d{4,7}-\\d\\d?-\\d\\d?";
    private static final Pattern DATE = Pattern.compile(DAY + "([ T]00:00(:00(\\.0+)?)?)?\\s*");
    private static final Pattern TIMESTAMP = Pattern.compile(DAY + "([ T][^.]*(\\.\\d{0,6}0*(\\D.*)?)?)?");

    public static Conversions iso(String zone) {
        return new Conversions(zone, null, null, false, Set.of(), false);
    }

    public Conversions forColumn(String name) {
        return inferred.contains(Names.key(name)) ? keepingDigits() : this;
    }

    /** For a type that was only inferred. */
    Conversions keepingDigits() {
        return new Conversions(zone, datePattern, timestampPattern, ofTextFiles, inferred, true);
    }

    /** What to do about a value that does not fit a type. */
    String adviceFor(DataType type) {
        String option = SparkTypes.isDatetime(type)
                ? (type instanceof DateType ? "dateFormat" : "timestampFormat")
                : "decimalSeparator";
        return ofTextFiles && (SparkTypes.isDatetime(type) || type instanceof NumericType)
                ? "Correct it, name its spelling in the option " + option + ", or convert it in a sourceQuery."
                        + " If it stands for NULL in CSV, name it in the option nullValue."
                : "Correct it, give the column a type that holds it, or convert it in a sourceQuery.";
    }

    /** Whether Spark's own cast keeps every value, and never fails. */
    public static boolean isWidening(DataType from, DataType to) {
        if (StoredTypes.isFloating(to) && from instanceof NumericType) {
            return !(from instanceof DecimalType) && from.defaultSize() < to.defaultSize();
        }
        return from instanceof NullType
                || (from instanceof NumericType && to instanceof NumericType && Cast.canUpCast(from, to))
                || (from instanceof AtomicType && SparkTypes.isString(to));
    }

    /** Empty if the types have no conversion that is beyond doubt, as from a number to a timestamp. */
    public Optional<Conversion> between(DataType from, DataType to) {
        if (DataType.equalsIgnoreCaseAndNullability(from, to)) {
            return Optional.of(value -> value);
        }
        // Spark's casts would take JSON text for a mere string, and the other way round.
        if (SparkTypes.isVariant(from) || (SparkTypes.isVariant(to) && !(from instanceof NullType))) {
            return Optional.empty();
        }
        if (isWidening(from, to)) {
            return Optional.of(cast(from, to));
        }
        if (StoredTypes.isNested(from) || StoredTypes.isNested(to)) {
            return NestedConversions.between(from, to, this);
        }
        if (to instanceof NumericType && (from instanceof NumericType || SparkTypes.isString(from))) {
            return Optional.of(
                    SparkTypes.isString(from) ? NumberConversions.fromText(to, keepsDigits) : NumberConversions.to(to));
        }
        if (SparkTypes.isString(from)) {
            return Cast.canAnsiCast(from, to) ? Optional.of(fromText(to)) : Optional.empty();
        }
        boolean times = SparkTypes.isDatetime(from) && SparkTypes.isDatetime(to);
        boolean flags = (from instanceof BooleanType && to instanceof NumericType)
                || (from instanceof NumericType && to instanceof BooleanType);
        boolean intervals = from instanceof AnsiIntervalType && from.getClass().equals(to.getClass());
        return times || flags || intervals ? Optional.of(reversible(from, to)) : Optional.empty();
    }

    private Conversion fromText(DataType to) {
        if (!SparkTypes.isDatetime(to)) {
            return cast(DataTypes.StringType, to);
        }
        String pattern = to instanceof DateType ? datePattern : timestampPattern;
        if (pattern != null) {
            DataType parsed = to instanceof DateType ? DataTypes.TimestampNTZType : to;
            Conversion parse = evaluating(ExpressionNodes.parseTime(
                    input(DataTypes.StringType), Literal.create(pattern, DataTypes.StringType), parsed, zone));
            Conversion finish = between(parsed, to).orElseThrow();
            return value -> finish.apply(parse.apply(value));
        }
        Pattern shape = to instanceof DateType ? DATE : TIMESTAMP;
        Conversion parse = to instanceof TimestampNTZType
                ? value -> DateTimeUtils.stringToTimestampWithoutTimeZone((UTF8String) value, false)
                        .get()
                : cast(DataTypes.StringType, to);
        return plainTimeOr(to, value -> {
            require(shape.matcher(value.toString()).matches());
            return parse.apply(value);
        });
    }

    private Conversion plainTimeOr(DataType to, Conversion other) {
        if (to instanceof DateType) {
            return text -> {
                int day = PlainTimes.epochDay((UTF8String) text);
                return day == PlainTimes.NO_DAY ? other.apply(text) : (Object) day;
            };
        }
        boolean hasZone = !(to instanceof TimestampNTZType);
        ZoneId local = hasZone ? DateTimeUtils.getZoneId(zone) : ZoneOffset.UTC;
        return text -> {
            LocalDateTime time = PlainTimes.time((UTF8String) text);
            boolean isInUtc = PlainTimes.isInUtc((UTF8String) text);
            if (time == null || (isInUtc && !hasZone)) {
                return other.apply(text);
            }
            return DateTimeUtils.instantToMicros(
                    time.atZone(isInUtc ? ZoneOffset.UTC : local).toInstant());
        };
    }

    private Conversion reversible(DataType from, DataType to) {
        Conversion there = cast(from, to);
        Conversion back = cast(to, from);
        return value -> {
            Object converted = there.apply(value);
            require(ScalarValues.compare(back.apply(converted), value) == 0);
            return converted;
        };
    }

    Conversion cast(DataType from, DataType to) {
        return evaluating(new Cast(input(from), to, Option.apply(zone), EvalMode.ANSI()));
    }

    private static Expression input(DataType type) {
        return new BoundReference(0, type, true);
    }

    private static Conversion evaluating(Expression expression) {
        return value -> Objects.requireNonNull(expression.eval(new GenericInternalRow(new Object[] {value})));
    }
}

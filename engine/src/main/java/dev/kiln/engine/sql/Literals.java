package dev.kiln.engine.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.List;

/** Constants, each spelt so that the engine reads exactly that value in exactly that type. */
public final class Literals {
    public static final Expr TRUE = new Expr.Constant("true");
    public static final Expr FALSE = new Expr.Constant("false");

    /** The days that the engine's date parser and calendar functions cover; they clamp all others. */
    public static final int FIRST_CALENDAR_DAY = (int) LocalDate.of(1900, 1, 1).toEpochDay();

    public static final int LAST_CALENDAR_DAY = (int) LocalDate.of(2299, 12, 31).toEpochDay();

    private Literals() {}

    /** A number of whichever integer type is the smallest to hold it. */
    public static Expr number(long value) {
        return new Expr.Constant(Long.toString(value));
    }

    public static Expr integer(long value, EngineType.Plain type) {
        return new Expr.Constant("to" + type.sql() + "(" + value + ")");
    }

    /** A signed integer of 8, 16 or 32 bytes. */
    public static Expr integer(BigInteger value, int width) {
        // The engine would read a longer number as a double.
        String text = value.bitLength() < Long.SIZE ? value.toString() : "'" + value + "'";
        return new Expr.Constant("toInt" + width * Byte.SIZE + "(" + text + ")");
    }

    /** An array of Int64. */
    public static Expr longs(List<Long> values) {
        return new Expr.Constant("CAST('" + values + "' AS Array(Int64))");
    }

    public static Expr floating(double value, EngineType.Plain type) {
        String text = Double.isNaN(value)
                ? "nan"
                : Double.isInfinite(value) ? (value > 0 ? "inf" : "-inf") : Double.toHexString(value);
        boolean readsBackExactly = value == Math.rint(value) && Math.abs(value) < 1e7;
        return new Expr.Constant("to" + type.sql() + "(" + (readsBackExactly ? Double.toString(value) : text) + ")");
    }

    public static Expr decimal(BigDecimal value, EngineType.DecimalOf type) {
        return new Expr.Constant(
                "toDecimal" + type.width() * 8 + "('" + value.toPlainString() + "', " + type.scale() + ")");
    }

    public static Expr date(int epochDay) {
        return new Expr.Constant(
                epochDay >= FIRST_CALENDAR_DAY && epochDay <= LAST_CALENDAR_DAY
                        ? "toDate32('" + LocalDate.ofEpochDay(epochDay) + "')"
                        : "plus(toDate32('1970-01-01'), " + epochDay + ")");
    }

    public static Expr timestamp(long epochMicros) {
        return new Expr.Constant("fromUnixTimestamp64Micro(toInt64(" + epochMicros + "))");
    }

    public static Expr nullOf(EngineType type) {
        return new Expr.Constant("CAST(NULL AS " + new EngineType.NullableOf(type).sql() + ")");
    }

    /** A constant expression, with the type that it is to have. */
    public static Expr typed(Expr constant, EngineType type) {
        return new Expr.Constant("CAST(" + Sql.of(constant) + " AS " + type.sql() + ")");
    }

    public static Expr string(String value) {
        return string(value.getBytes(UTF_8));
    }

    public static Expr string(byte[] value) {
        StringBuilder sql = new StringBuilder("'");
        for (byte next : value) {
            if (next >= ' ' && next <= '~' && next != '\'' && next != '\\') {
                sql.append((char) next);
            } else {
                sql.append("\\x").append(HexFormat.of().withUpperCase().toHexDigits(next));
            }
        }
        return new Expr.Constant(sql.append('\'').toString());
    }
}

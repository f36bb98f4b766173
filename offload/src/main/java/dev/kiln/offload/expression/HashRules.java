package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;
import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Murmur3Hash;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;

/** Spark's hashes, in which each value's hash is the seed of the next. The engine's own functions take no seed. */
final class HashRules {
    private static final Offloaded HASHES =
            new Offloaded("`hash`, `xxhash64`", "Not of arrays, maps, or decimals of more than 18 digits");

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(Murmur3Hash.class, (call, translator) -> of(call, call.seed(), new Murmur3(), translator), HASHES),
            rule(XxHash64.class, (call, translator) -> of(call, call.seed(), new XxHash(), translator), HASHES));

    /** Takes and gives unsigned integers. */
    interface Algorithm {
        Expr seed(long seed);

        Expr ofInt(Expr bits, Expr seed);

        Expr ofLong(Expr bits, Expr seed);

        Expr ofBytes(Expr bytes, Expr seed);
    }

    private HashRules() {}

    /** The first bytes of a string, from an offset, as little-endian integers of some type. */
    static Expr words(Expr bytes, Expr offset, Expr length, String type) {
        return call(
                "reinterpret",
                call("substring", bytes, offset.infix("+", number(1)), length),
                string("Array(" + type + ")"));
    }

    static Expr xorShift(Expr bits, int distance) {
        return call("bitXor", bits, call("bitShiftRight", bits, number(distance)));
    }

    private static Value of(Expression call, long seed, Algorithm algorithm, Translator translator) {
        Expr hash = algorithm.seed(seed);
        for (Value value : translator.arguments(call)) {
            hash = next(hash, value, algorithm);
        }
        return Value.of(
                call("reinterpretAs" + StoredTypes.engineType(call.dataType()).sql(), hash), call.dataType(), false);
    }

    private static Expr next(Expr earlier, Value value, Algorithm algorithm) {
        if (value.type() instanceof StructType struct) {
            Expr hash = earlier;
            for (int index = 0; index < struct.length(); index++) {
                hash = next(hash, NestedValues.field(value, index), algorithm);
            }
            return hash;
        }
        return Lambdas.sharing(
                earlier,
                seed -> Lambdas.sharing(value.scalar().expr(), same -> {
                    Expr hash = ofPresent(
                            value.withExpr(call("assumeNotNull", same)).withNullable(false), seed, algorithm);
                    return value.nullable() ? call("if", call("isNull", same), seed, hash) : hash;
                }));
    }

    private static Expr ofPresent(Value value, Expr seed, Algorithm algorithm) {
        DataType type = value.type();
        if (value.engineType() == EngineType.Plain.STRING) {
            return algorithm.ofBytes(NestedValues.member(value), seed);
        }
        if (type instanceof DecimalType decimal) {
            Declined.unless(
                    decimal.precision() <= Decimal.MAX_LONG_DIGITS(),
                    "the hash of so long a decimal has no translation");
            return algorithm.ofLong(
                    call(
                            "toUInt64",
                            Decimals.unscaled(
                                    value, new EngineType.DecimalOf(Decimal.MAX_LONG_DIGITS(), decimal.scale()))),
                    seed);
        }
        Expr bits = StoredTypes.isFloating(type)
                ? Floats.normalized(value).expr()
                : call(StoredTypes.isTimestamp(type) ? "toUnixTimestamp64Micro" : "toInt64", value.expr());
        return type.defaultSize() == Long.BYTES
                ? algorithm.ofLong(call("reinterpretAsUInt64", bits), seed)
                : algorithm.ofInt(call("reinterpretAsUInt32", bits), seed);
    }
}

package dev.kiln.engine.sql;

import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The earlier type in which some parts hold a column, and so in which they have it in their indexes. The engine converts
 * values as it reads them, but would misread an index. So their table declares its keys on the column cast back.
 */
public record FormerType(ColumnShape column, EngineType stored) implements Serializable {
    private static final Set<String> BOUNDS = Set.of("=", "<", "<=", ">", ">=");
    private static final Set<EngineType> INTEGERS =
            Set.of(EngineType.Plain.INT8, EngineType.Plain.INT16, EngineType.Plain.INT32, EngineType.Plain.INT64);

    Expr key() {
        return Expr.call(
                "CAST",
                Expr.column(column.name()),
                Literals.string(withoutDictionary(stored).sql()));
    }

    Expr castIn(Expr expr) {
        return expr.transform(part -> part.equals(Expr.column(column.name())) ? key() : part);
    }

    /** A set index holds the dictionary too, which a key cannot be cast to. */
    boolean canDeclare(TableShape.IndexKind kind) {
        return kind != TableShape.IndexKind.SET || !(stored instanceof EngineType.LowCardinalityOf);
    }

    /** A hint for those parts. Empty where the engine might make a list of its constants, and fail on one that is too wide. */
    Optional<Expr> respell(Expr hint) {
        Expr bare = Expr.column(column.name());
        if (!hint.contains(bare::equals)) {
            return Optional.of(hint);
        }
        EngineType from = valuesOf(stored);
        EngineType to = valuesOf(column.type());
        Expr onKey = castIn(hint);
        if (from.equals(to) || INTEGERS.containsAll(List.of(from, to))) {
            return Optional.of(onKey);
        }
        if (!(onKey instanceof Expr.Infix test && BOUNDS.contains(test.operator()))) {
            return Optional.empty();
        }
        return Optional.of(
                from instanceof EngineType.DecimalOf narrow && to instanceof EngineType.DecimalOf wide
                        ? narrowed(test, narrow, wide)
                        : test);
    }

    /**
     * No index serves a comparison of two kinds of decimal. Clamping and cutting the constant keeps its order with every
     * stored value, except that it may come to equal one.
     */
    private static Expr narrowed(Expr.Infix test, EngineType.DecimalOf narrow, EngineType.DecimalOf wide) {
        BigDecimal most =
                new BigDecimal(BigInteger.TEN.pow(narrow.precision()).subtract(BigInteger.ONE), narrow.scale());
        Expr clamped = Expr.call(
                "greatest",
                Literals.decimal(most.negate(), wide),
                Expr.call(
                        "least", Literals.decimal(most, wide), test.arguments().get(1)));
        return test.arguments()
                .get(0)
                .infix(
                        test.operator().endsWith("=") ? test.operator() : test.operator() + "=",
                        Literals.typed(clamped, narrow));
    }

    private static EngineType withoutDictionary(EngineType type) {
        return type instanceof EngineType.LowCardinalityOf encoded ? encoded.value() : type;
    }

    private static EngineType valuesOf(EngineType type) {
        EngineType plain = withoutDictionary(type);
        return plain instanceof EngineType.NullableOf nullable ? nullable.value() : plain;
    }
}

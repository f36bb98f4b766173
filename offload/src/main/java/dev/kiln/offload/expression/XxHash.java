package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The XXH64 algorithm. */
final class XxHash implements HashRules.Algorithm {
    private static final long P1 = 0x9E3779B185EBCA87L;
    private static final long P2 = 0xC2B2AE3D27D4EB4FL;
    private static final long P3 = 0x165667B19E3779F9L;
    private static final long P4 = 0x85EBCA77C2B2AE63L;
    private static final long P5 = 0x27D4EB2F165667C5L;

    private static final int STRIPE_BYTES = 32;

    /** For each of a stripe's four words: what is added to the seed, and how far its total is rotated. */
    @SuppressWarnings("ConstantOverflow") // The hash wraps around.
    private static final long[] STARTS = {P1 + P2, P2, 0, -P1};

    private static final int[] ROTATIONS = {1, 7, 12, 18};

    @Override
    public Expr seed(long seed) {
        return unsigned(seed);
    }

    @Override
    public Expr ofInt(Expr bits, Expr seed) {
        return finish(withInt(plus(seed, P5 + Integer.BYTES), bits));
    }

    @Override
    public Expr ofLong(Expr bits, Expr seed) {
        return finish(withLong(plus(seed, P5 + Long.BYTES), bits));
    }

    @Override
    public Expr ofBytes(Expr bytes, Expr seed) {
        Expr length = call("length", bytes);
        IntFunction<Expr> whole = unit -> call("bitAnd", length, unsigned(-unit));
        Expr hash = call(
                        "if",
                        length.infix("<", number(STRIPE_BYTES)),
                        plus(seed, P5),
                        ofStripes(HashRules.words(bytes, number(0), whole.apply(STRIPE_BYTES), "UInt64"), seed))
                .infix("+", length);
        hash = Lambdas.fold(
                HashRules.words(bytes, whole.apply(STRIPE_BYTES), call("bitAnd", length, number(24)), "UInt64"),
                hash,
                XxHash::withLong);
        hash = Lambdas.fold(
                HashRules.words(bytes, whole.apply(Long.BYTES), call("bitAnd", length, number(4)), "UInt32"),
                hash,
                XxHash::withInt);
        hash = Lambdas.fold(
                HashRules.words(bytes, whole.apply(Integer.BYTES), length, "UInt8"),
                hash,
                (total, each) -> times(rotated(call("bitXor", total, times(each, P5)), 11), P1));
        return Lambdas.let(hash, XxHash::finish);
    }

    private static Expr ofStripes(Expr words, Expr seed) {
        List<Expr> lanes = IntStream.range(0, STARTS.length)
                .mapToObj(lane -> Lambdas.fold(
                        Lambdas.over(
                                "arrayFilter",
                                words,
                                call("arrayEnumerate", words),
                                (word, position) ->
                                        position.infix("%", number(4)).infix("=", number((lane + 1) % 4))),
                        plus(seed, STARTS[lane]),
                        XxHash::round))
                .toList();
        return Lambdas.let(
                new Expr.Call("array", lanes),
                all -> Lambdas.fold(
                        all,
                        IntStream.range(0, ROTATIONS.length)
                                .mapToObj(
                                        lane -> rotated(call("arrayElement", all, number(lane + 1L)), ROTATIONS[lane]))
                                .reduce((sum, next) -> sum.infix("+", next))
                                .orElseThrow(),
                        (hash, lane) -> plus(times(call("bitXor", hash, round(unsigned(0), lane)), P1), P4)));
    }

    private static Expr round(Expr total, Expr word) {
        return times(rotated(total.infix("+", times(word, P2)), 31), P1);
    }

    private static Expr withLong(Expr hash, Expr word) {
        return plus(times(rotated(call("bitXor", hash, round(unsigned(0), word)), 27), P1), P4);
    }

    private static Expr withInt(Expr hash, Expr word) {
        return plus(times(rotated(call("bitXor", hash, times(word, P1)), 23), P2), P3);
    }

    private static Expr finish(Expr hash) {
        return HashRules.xorShift(times(HashRules.xorShift(times(HashRules.xorShift(hash, 33), P2), 29), P3), 32);
    }

    private static Expr rotated(Expr bits, int distance) {
        return call("bitRotateLeft", bits, number(distance));
    }

    private static Expr times(Expr bits, long factor) {
        return bits.infix("*", unsigned(factor));
    }

    private static Expr plus(Expr bits, long term) {
        return bits.infix("+", unsigned(term));
    }

    private static Expr unsigned(long bits) {
        return Literals.typed(number(bits), EngineType.Plain.UINT64);
    }
}

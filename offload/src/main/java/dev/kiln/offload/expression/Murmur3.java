package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;

import dev.kiln.engine.sql.Expr;

/** MurmurHash3 of 32 bits, as Spark has it: each byte after the last whole word counts as a word. */
final class Murmur3 implements HashRules.Algorithm {
    @Override
    public Expr seed(long seed) {
        return call("toUInt32", number(seed));
    }

    @Override
    public Expr ofInt(Expr bits, Expr seed) {
        return finish(mix(seed, bits), number(Integer.BYTES));
    }

    @Override
    public Expr ofLong(Expr bits, Expr seed) {
        return finish(
                mix(mix(seed, call("toUInt32", bits)), call("bitShiftRight", bits, number(Integer.SIZE))),
                number(Long.BYTES));
    }

    @Override
    public Expr ofBytes(Expr bytes, Expr seed) {
        Expr length = call("length", bytes);
        Expr aligned = call("bitAnd", length, number(~3L & Long.MAX_VALUE));
        Expr tail = Lambdas.map(HashRules.words(bytes, aligned, length, "Int8"), each -> call("toUInt32", each));
        Expr words = call("arrayConcat", HashRules.words(bytes, number(0), aligned, "UInt32"), tail);
        return Lambdas.let(Lambdas.fold(words, seed, Murmur3::mix), hash -> finish(hash, length));
    }

    private static Expr mix(Expr hash, Expr word) {
        Expr scrambled = times(call("bitRotateLeft", times(word, 0xcc9e2d51L), number(15)), 0x1b873593L);
        return call(
                "toUInt32",
                call("bitRotateLeft", call("bitXor", hash, scrambled), number(13))
                        .infix("*", number(5))
                        .infix("+", number(0xe6546b64L)));
    }

    private static Expr finish(Expr hash, Expr length) {
        Expr first = times(HashRules.xorShift(call("bitXor", hash, call("toUInt32", length)), 16), 0x85ebca6bL);
        return HashRules.xorShift(times(HashRules.xorShift(first, 13), 0xc2b2ae35L), 16);
    }

    private static Expr times(Expr word, long factor) {
        return call("toUInt32", word.infix("*", number(factor)));
    }
}

package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.string;

import dev.kiln.engine.sql.Expr;
import java.util.BitSet;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Converts the case of a text's letters, but for those that the engine knows and Spark does not yet. */
final class Letters {
    /** The letters that the engine can convert and Java 17 cannot, as the first and last of each run. */
    private static final int[] NEW_SMALL = {
        0x19B, 0x19B, 0x264, 0x264, 0x1C8A, 0x1C8A, 0x2C5F, 0x2C5F, 0xA7C1, 0xA7C1, 0xA7CD, 0xA7DB, 0x10597, 0x105BC,
        0x10D70, 0x10D85, 0x16EBB, 0x16ED3
    };

    private static final int[] NEW_CAPITALS = {
        0x1C89, 0x1C89, 0x2C2F, 0x2C2F, 0xA7C0, 0xA7C0, 0xA7CB, 0xA7DC, 0x10570, 0x10595, 0x10D50, 0x10D65, 0x16EA0,
        0x16EB8
    };

    private Letters() {}
    /** As the inside of a class of characters, like all sets of letters here. */
    static String smallUnknownTo(IntUnaryOperator upper) {
        return unknownTo(upper, NEW_SMALL);
    }

    static String capitalsUnknownTo(IntUnaryOperator lower) {
        return unknownTo(lower, NEW_CAPITALS);
    }
    /** Goes through all of Unicode. */
    static String matching(IntPredicate test) {
        BitSet matches = new BitSet();
        IntStream.rangeClosed(0, Character.MAX_CODE_POINT).filter(test).forEach(matches::set);
        return CodePoints.ranges(matches);
    }
    /** Applies a function of the engine's to all but the letters that are to be kept. */
    static Expr converted(Expr text, String function, String kept) {
        Expr careful = piecewise(text, "[^" + kept + "]+", kept, piece -> call(function, piece));
        return call("if", has(text, kept), careful, call(function, text));
    }
    /** As {@link #inPieces}, but leaves a character that is to be kept. */
    static Expr piecewise(Expr text, String pattern, String kept, UnaryOperator<Expr> conversion) {
        return inPieces(text, pattern, piece -> call("if", has(piece, kept), piece, conversion.apply(piece)));
    }

    /** Converts each match of a pattern, and each character between those. */
    static Expr inPieces(Expr text, String pattern, UnaryOperator<Expr> conversion) {
        Expr pieces = call("extractAll", call("ifNull", text, string("")), string(pattern + "|(?s:.)"));
        return call("arrayStringConcat", Lambdas.map(pieces, conversion));
    }

    static Expr has(Expr text, String characters) {
        return call("match", text, string("[" + characters + "]"));
    }

    private static String unknownTo(IntUnaryOperator conversion, int[] runs) {
        BitSet unknown = new BitSet();
        for (int run = 0; run < runs.length; run += 2) {
            IntStream.rangeClosed(runs[run], runs[run + 1])
                    .filter(letter -> conversion.applyAsInt(letter) == letter)
                    .forEach(unknown::set);
        }
        return CodePoints.ranges(unknown);
    }
}

package dev.kiln.offload.expression;

import java.util.BitSet;
import java.util.function.IntFunction;

/** Spells characters for the engine's regular expressions. */
final class CodePoints {
    /** Well below what the engine refuses to compile. */
    static final int MAX_PATTERN = 10_000;

    private static final int ASCII = 0x80;

    private CodePoints() {}

    static String literal(int codePoint) {
        boolean plain = codePoint < ASCII && (Character.isLetterOrDigit(codePoint) || codePoint == ' ');
        return plain ? Character.toString(codePoint) : "\\x{" + Integer.toHexString(codePoint) + "}";
    }

    /** The ranges of a set, to stand between square brackets. */
    static String ranges(BitSet set) {
        return ranges(set, CodePoints::literal);
    }

    private static String ranges(BitSet set, IntFunction<String> spelling) {
        StringBuilder ranges = new StringBuilder();
        int first = set.nextSetBit(0);
        while (first >= 0) {
            int end = set.nextClearBit(first);
            ranges.append(spelling.apply(first)).append(end - first > 1 ? "-" + spelling.apply(end - 1) : "");
            first = set.nextSetBit(end);
        }
        return ranges.toString();
    }

    static String oneOf(BitSet set) {
        return set.cardinality() == 1 ? literal(set.nextSetBit(0)) : "[" + ranges(set) + "]";
    }

    /** As {@link #oneOf}, for ASCII text, and without the codes that keep the engine from compiling a pattern. */
    static String oneOfAscii(BitSet set) {
        BitSet listed = set.get(0, ASCII);
        boolean negated = listed.get(0);
        if (negated) {
            listed.flip(0, ASCII);
        }
        if (listed.isEmpty()) {
            return negated ? "." : oneOf(set);
        }
        return listed.cardinality() == 1 && !negated
                ? plain(listed.nextSetBit(0))
                : (negated ? "[^" : "[") + ranges(listed, CodePoints::plain) + "]";
    }

    private static String plain(int character) {
        return ("\\.^$|?*+-()[]{}".indexOf(character) >= 0 ? "\\" : "") + (char) character;
    }
}

package dev.kiln.offload.expression;

import java.util.BitSet;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** Reads the part of {@link Pattern}'s syntax that can be given the same meaning in the engine, and declines the rest. */
final class RegexParser {
    private static final String TERMINATORS = "\n\r\u0085\u2028\u2029";
    private static final String LINE_END = "(\\r\\n|[\\n\\r\\x{85}\\x{2028}\\x{2029}]|)\\z";
    private static final String ASCII_LINE_END = "(\\r?\\n?)$";
    private static final Pattern FLAGS = Pattern.compile("\\(\\?([is]{1,2})\\)");
    private static final Pattern REPEAT = Pattern.compile("(?:[*+?]|\\{([0-9]{1,3})(,([0-9]{1,3})?)?})(\\?)?");
    private static final Pattern CODE = Pattern.compile("x(\\p{XDigit}{2})|u(\\p{XDigit}{4})");

    /** The engine's limit on repeats, which also keeps its program small. */
    private static final int MAX_WEIGHT = 1000;

    private static final int MAX_LENGTH = 500;

    /**
     * @param mayEndLine whether the last character that it matches may be a line's terminator
     * @param takesLineEnd whether it ends by taking every terminator that it can
     * @param weight its characters, with the repeats written out
     */
    private record Piece(String text, boolean mayBeEmpty, boolean mayEndLine, boolean takesLineEnd, int weight) {
        static Piece anchor(String text) {
            return new Piece(text, true, false, false, 0);
        }

        Piece then(Piece next) {
            return new Piece(
                    text + next.text,
                    mayBeEmpty && next.mayBeEmpty,
                    next.mayEndLine || (next.mayBeEmpty && mayEndLine),
                    next.takesLineEnd,
                    weight + next.weight);
        }

        Piece or(Piece other) {
            return new Piece(
                    text + "|" + other.text,
                    mayBeEmpty || other.mayBeEmpty,
                    mayEndLine || other.mayEndLine,
                    false,
                    weight + other.weight);
        }
    }

    private final String pattern;
    private final boolean forAscii;
    private final IntPredicate captured;
    private String flags = "";
    private String lineEnd = "";
    private boolean hasBranches;
    private int groups;
    private int at;

    private RegexParser(String pattern, boolean forAscii, IntPredicate captured) {
        this.pattern = pattern;
        this.forAscii = forAscii;
        this.captured = captured;
    }

    static Regex parse(String pattern) {
        return parse(new RegexParser(pattern, false, group -> true));
    }

    /**
     * The same for ASCII text, in the plain spelling that lets the engine compile a simple pattern to machine code.
     *
     * @param captured which of the groups, numbered from 1, are to stay ones
     */
    static Regex forAscii(String pattern, IntPredicate captured) {
        return parse(new RegexParser(pattern, true, captured));
    }

    private static Regex parse(RegexParser parser) {
        String pattern = parser.pattern;
        Declined.unless(pattern.length() <= MAX_LENGTH, "the pattern is too long");
        try {
            Pattern.compile(pattern);
        } catch (PatternSyntaxException e) {
            throw new Declined("Spark must report a bad pattern");
        }

        parser.flags = parser.take(FLAGS).map(match -> match.group(1)).orElse("");
        Piece whole = parser.branches(true);
        Declined.unless(whole.weight() <= MAX_WEIGHT, "the pattern repeats too much");
        return new Regex(whole.text(), parser.lineEnd, parser.groups, whole.mayBeEmpty(), parser.hasBranches);
    }

    private Piece branches(boolean outermost) {
        Piece branches = sequence(outermost);
        while (take("|")) {
            hasBranches |= outermost;
            branches = branches.or(sequence(outermost));
        }
        return branches;
    }

    private Piece sequence(boolean outermost) {
        Piece sequence = Piece.anchor("");
        while (at < pattern.length() && !sees("|") && !sees(")")) {
            if (take("^") || take("\\A")) {
                sequence = sequence.then(Piece.anchor(forAscii ? "^" : "\\A"));
            } else if (take("\\z")) {
                sequence = sequence.then(Piece.anchor(forAscii ? "$" : "\\z"));
            } else if (take("$")) {
                if (sequence.takesLineEnd() && outermost && (at == pattern.length() || sees("|"))) {
                    sequence = sequence.then(Piece.anchor(forAscii ? "$" : "\\z"));
                } else {
                    require(outermost && at == pattern.length() && !sequence.mayEndLine(), "$ at this place");
                    lineEnd = forAscii ? ASCII_LINE_END : LINE_END;
                }
            } else {
                sequence = sequence.then(repeated());
            }
        }
        return sequence;
    }

    private Piece repeated() {
        int groupsBefore = groups;
        boolean captures = sees("(") && !sees("(?");
        BitSet set = sees("(") ? null : characters();
        Piece atom = set == null ? group() : oneOf(set);
        MatchResult repeat = take(REPEAT).orElse(null);
        if (repeat == null) {
            return atom;
        }
        // Java and the engine disagree on what these capture, and on when an empty turn ends a loop.
        require(!atom.mayBeEmpty(), "repeating what may be empty");
        require(groups - groupsBefore <= (captures ? 1 : 0), "a group within a repeat");
        char kind = repeat.group().charAt(0);
        int least = kind == '{' ? Integer.parseInt(repeat.group(1)) : kind == '+' ? 1 : 0;
        int most = repeat.group(3) != null ? Integer.parseInt(repeat.group(3)) : least;
        boolean endless = kind == '*' || kind == '+' || (repeat.group(2) != null && repeat.group(3) == null);
        boolean greedy = repeat.group(4) == null;
        String count = kind == '{' ? "{" + least + (endless ? "," : "," + most) + "}" : String.valueOf(kind);
        boolean takesLineEnd =
                endless && greedy && set != null && TERMINATORS.chars().allMatch(set::get);
        return new Piece(
                atom.text() + count + (greedy ? "" : "?"),
                least == 0,
                atom.mayEndLine(),
                takesLineEnd,
                Math.min(MAX_WEIGHT + 1, atom.weight() * Math.max(1, most)));
    }

    private Piece group() {
        String open = take("(?:") ? "(?:" : "(";
        if (open.equals("(")) {
            require(take("(") && !sees("?"), "(?");
            groups++;
            open = captured.test(groups) ? open : "(?:";
        }
        Piece inner = branches(false);
        at++;
        return new Piece(
                open + inner.text() + ")",
                inner.mayBeEmpty(),
                inner.mayEndLine(),
                inner.takesLineEnd(),
                inner.weight());
    }

    private Piece oneOf(BitSet set) {
        require(!set.isEmpty(), "an empty class");
        String text = forAscii ? CodePoints.oneOfAscii(set) : CodePoints.oneOf(set);
        return new Piece(text, false, TERMINATORS.chars().anyMatch(set::get), false, 1);
    }

    /** The characters that the next atom matches. */
    private BitSet characters() {
        if (take(".")) {
            return complement(setOf(flags.contains("s") ? "" : TERMINATORS));
        }
        if (!take("[")) {
            require("*+?{".indexOf(pattern.charAt(at)) < 0, "a possessive or misplaced repeat");
            return eitherCase(item());
        }
        boolean negated = take("^");
        require(!sees("]"), "] at the start of a class");
        BitSet set = new BitSet();
        while (!take("]")) {
            require(!sees("[") && !sees("&&"), "a class within a class");
            BitSet first = item();
            set.or(first);
            if (!sees("-]") && take("-")) {
                require(!sees("[") && !sees("&&"), "a class within a class");
                BitSet last = item();
                require(first.cardinality() == 1 && last.cardinality() == 1, "a range of classes");
                set.set(first.nextSetBit(0), last.length());
            }
        }
        return negated ? complement(eitherCase(set)) : eitherCase(set);
    }

    /** A character, or an escape. */
    private BitSet item() {
        if (!take("\\")) {
            return setOf(next());
        }
        Optional<MatchResult> code = take(CODE);
        if (code.isPresent()) {
            char character = (char) Integer.parseInt(code.get().group().substring(1), 16);
            require(!Character.isSurrogate(character), "a surrogate");
            return setOf(String.valueOf(character));
        }
        String escaped = next();
        BitSet set =
                switch (escaped) {
                    case "d", "D" -> setOf("0123456789");
                    case "s", "S" -> setOf(" \t\n\013\f\r");
                    case "w", "W" -> setOf("0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
                    case "t", "n", "r", "f" -> setOf(("\\" + escaped).translateEscapes());
                    default -> {
                        require(!Character.isLetterOrDigit(escaped.charAt(0)), "\\" + escaped);
                        yield setOf(escaped);
                    }
                };
        return "DSW".contains(escaped) ? complement(set) : set;
    }

    /** Java ignores case only in ASCII. */
    private BitSet eitherCase(BitSet set) {
        for (char small = 'a'; flags.contains("i") && small <= 'z'; small++) {
            if (set.get(small) || set.get(Character.toUpperCase(small))) {
                set.set(small);
                set.set(Character.toUpperCase(small));
            }
        }
        return set;
    }

    private static BitSet setOf(String characters) {
        BitSet set = new BitSet();
        characters.codePoints().forEach(set::set);
        return set;
    }

    private static BitSet complement(BitSet set) {
        set.flip(0, Character.MAX_CODE_POINT + 1);
        return set;
    }

    private String next() {
        String next = Character.toString(pattern.codePointAt(at));
        at += next.length();
        return next;
    }

    private boolean sees(String text) {
        return pattern.startsWith(text, at);
    }

    private boolean take(String text) {
        boolean seen = sees(text);
        at += seen ? text.length() : 0;
        return seen;
    }

    private Optional<MatchResult> take(Pattern token) {
        Matcher matcher = token.matcher(pattern).region(at, pattern.length());
        if (!matcher.lookingAt()) {
            return Optional.empty();
        }
        at = matcher.end();
        return Optional.of(matcher.toMatchResult());
    }

    private static void require(boolean condition, String construct) {
        Declined.unless(condition, construct + " in a pattern has no translation");
    }
}

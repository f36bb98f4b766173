package dev.kiln.table.condition;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.table.definition.TableColumn;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the words that a string must have to pass a condition. A word runs up to an ASCII character that is no letter or digit. */
final class TokenHints {
    private static final Pattern WORD =
            Pattern.compile("[[\\p{Alnum}\\P{ASCII}]&&[^" + Condition.Resembles.ANYTHING + "]]+");

    /** The engine searches its list of words for no shorter piece. */
    private static final Pattern SEARCHABLE = Pattern.compile("\\p{Alnum}{4,}");

    private static final int MAX_WORDS = 8;
    private static final int MAX_WORD_LENGTH = 100;
    private static final int MAX_TERMS = 50;
    private static final int MAX_DEPTH = 3;

    private final List<TableColumn> tokenized;

    TokenHints(List<TableColumn> tokenized) {
        this.tokenized = tokenized;
    }

    /** Conjuncts that every row passes if it passes the condition. */
    Stream<Expr> of(Condition condition) {
        return tokenized.isEmpty() ? Stream.empty() : of(condition, 0).limit(MAX_TERMS);
    }

    private Stream<Expr> of(Condition condition, int depth) {
        if (condition instanceof Condition.All all) {
            return all.terms().stream().flatMap(term -> of(term, depth));
        }
        if (condition instanceof Condition.Any any
                && !any.terms().isEmpty()
                && any.terms().size() <= MAX_TERMS
                && depth < MAX_DEPTH) {
            List<Expr> alternatives = any.terms().stream()
                    .map(term -> Expr.and(of(term, depth + 1).limit(MAX_WORDS).toList()))
                    .toList();
            return alternatives.contains(Literals.TRUE) ? Stream.empty() : Stream.of(Expr.or(alternatives));
        }
        if (condition instanceof Condition.Compare compare && compare.comparison() == Comparison.EQUAL) {
            return wordsOf(compare.column(), compare.value().toString());
        }
        return condition instanceof Condition.Resembles test ? wordsOf(test.column(), test.pattern()) : Stream.empty();
    }

    private Stream<Expr> wordsOf(TableColumn column, String pattern) {
        if (!tokenized.contains(column)) {
            return Stream.empty();
        }
        Expr key = TableShape.IndexKind.TOKEN.keyOver(column.reference());
        return WORD.matcher(pattern)
                .results()
                .filter(word -> word.group().length() <= MAX_WORD_LENGTH)
                .flatMap(word -> isWhole(word, pattern)
                        ? Stream.of(Expr.call("hasToken", key, Literals.string(word.group())))
                        : SEARCHABLE
                                .matcher(word.group())
                                .results()
                                .map(piece -> Expr.call("like", key, Literals.string("%" + piece.group() + "%"))))
                .limit(MAX_WORDS);
    }

    private static boolean isWhole(MatchResult word, String pattern) {
        return !pattern.startsWith(Condition.Resembles.ANYTHING, word.start() - 1)
                && !pattern.startsWith(Condition.Resembles.ANYTHING, word.end());
    }
}

package dev.kiln.loader.sql;

import dev.kiln.table.definition.Limit;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;

/** A statement's tokens, by Spark's own lexer, without comments. They are read only as far as they are asked for. */
final class Tokens {
    private final SqlBaseLexer lexer;
    private final String text;
    private Token next;
    private int depth;
    private int count;
    private int maxDepth = Integer.MAX_VALUE;
    private int maxCount = Integer.MAX_VALUE;

    Tokens(String text) {
        lexer = new SqlBaseLexer(new UpperCaseCharStream(CharStreams.fromString(text)));
        lexer.removeErrorListeners();
        this.text = text;
        next = read();
    }

    /**
     * Says that the statement is Kiln's, so that the limits apply. Spark's parser takes very long over deep nesting,
     * and much memory for each token.
     */
    void claim() {
        Limit.STATEMENT_LENGTH.require("The statement", text.length());
        maxDepth = Limit.STATEMENT_DEPTH.allowed();
        maxCount = Limit.STATEMENT_TOKENS.allowed();
    }

    /** How many brackets are open before the next token. */
    int depth() {
        return depth;
    }

    Token peek() {
        return next;
    }

    Token take() {
        Token taken = next;
        depth += taken.getType() == SqlBaseLexer.LEFT_PAREN ? 1 : taken.getType() == SqlBaseLexer.RIGHT_PAREN ? -1 : 0;
        if (depth > maxDepth) {
            throw Limit.STATEMENT_DEPTH.exceededBy("The statement", maxDepth);
        }
        if (++count > maxCount) {
            throw Limit.STATEMENT_TOKENS.exceededBy("The statement", maxCount);
        }
        next = read();
        return taken;
    }

    /** Takes the next token if it is this word or symbol. */
    boolean skip(String word) {
        boolean found = next.getText().equalsIgnoreCase(word);
        if (found) {
            take();
        }
        return found;
    }

    /** Takes the parts of a dotted name, as they are written. */
    String takeName() {
        StringBuilder name = new StringBuilder(take().getText());
        while (skip(".")) {
            name.append(" . ").append(take().getText());
        }
        return name.toString();
    }

    /** The text from the next token on. */
    String rest() {
        return atEnd() ? "" : text.substring(text.offsetByCodePoints(0, next.getStartIndex()));
    }

    /** Takes any semicolons, and says whether the text ends there. */
    boolean skipToEnd() {
        while (next.getText().equals(";")) {
            take();
        }
        return atEnd() && !hasUnclosedComment();
    }

    boolean atEnd() {
        return next.getType() == Token.EOF;
    }

    private boolean hasUnclosedComment() {
        return lexer.has_unclosed_bracketed_comment;
    }

    static String unquoted(Token name) {
        String text = name.getText();
        return name.getType() == SqlBaseLexer.BACKQUOTED_IDENTIFIER
                ? text.substring(1, text.length() - 1).replace("``", "`")
                : text;
    }

    private Token read() {
        Token token = lexer.nextToken();
        while (token.getChannel() != Token.DEFAULT_CHANNEL) {
            token = lexer.nextToken();
        }
        return token;
    }
}

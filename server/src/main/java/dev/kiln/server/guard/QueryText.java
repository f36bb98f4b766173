package dev.kiln.server.guard;

import dev.kiln.error.ErrorCode;
import dev.kiln.loader.sql.KilnParser;
import dev.kiln.loader.sql.StatementCommand;
import dev.kiln.server.access.Refusal;
import dev.kiln.server.sql.Script;
import dev.kiln.server.sql.Statement;
import dev.kiln.table.definition.Limit;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkSqlParser;

/** Parses one statement without the session's parser, whose extensions may act on what they read. */
public final class QueryText {
    private static final Pattern FIRST_WORD = Pattern.compile("[A-Za-z]+");
    private static final Set<String> QUERIES = Set.of("SELECT", "WITH", "FROM", "VALUES", "TABLE");
    private static final SparkSqlParser PARSER = new SparkSqlParser();

    private QueryText() {}

    /** The first word of the one statement that the text must be, in upper case. */
    public static String firstWord(String sql) {
        Script script = Script.of(sql);
        Statement statement = script.next()
                .orElseThrow(() -> ErrorCode.INVALID_SQL.error("The query is empty. Write one, such as SELECT 1."));
        if (script.next().isPresent()) {
            throw ErrorCode.INVALID_SQL.error("The text has more than one statement. Send one query at a time.");
        }
        Matcher first = FIRST_WORD.matcher(statement.text());
        return first.lookingAt() ? first.group().toUpperCase(Locale.ROOT) : "SELECT";
    }

    static LogicalPlan parseQuery(String sql) {
        String word = firstWord(sql);
        if (word.equals("EXPLAIN")) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "EXPLAIN cannot be run through the API. Send the query alone, and ask for its plan.");
        }
        if (!QUERIES.contains(word)) {
            throw Refusal.Reason.FORBIDDEN.because("Only a query can stand here, not a statement that starts with "
                    + word + ". Send that by itself to the SQL endpoint, or use 'kiln sql'.");
        }
        requireShallow(sql);
        return PARSER.parsePlan(sql);
    }

    /** Kiln's own statements are given as its commands, and Spark's as they are, without what the extension would add. */
    static LogicalPlan parseStatement(SparkSession spark, String sql) throws ParseException {
        String word = firstWord(sql);
        Limit.STATEMENT_LENGTH.require("The statement", sql.length());
        requireShallow(sql);
        if (QUERIES.contains(word) || word.equals("INSERT")) {
            return PARSER.parsePlan(sql);
        }
        Optional<LogicalPlan> call = KilnParser.parseCall(spark, sql, PARSER);
        if (call.isPresent()) {
            return call.get();
        }
        LogicalPlan own = new KilnParser(spark, PARSER).parsePlan(sql);
        return own instanceof StatementCommand ? own : PARSER.parsePlan(sql);
    }

    /** The parser takes very long over deep nesting, and cannot be interrupted. */
    private static void requireShallow(String sql) {
        SqlBaseLexer lexer = new SqlBaseLexer(new UpperCaseCharStream(CharStreams.fromString(sql)));
        lexer.removeErrorListeners();
        int maxDepth = Limit.STATEMENT_DEPTH.allowed();
        int depth = 0;
        for (Token token = lexer.nextToken(); token.getType() != Token.EOF; token = lexer.nextToken()) {
            if (token.getType() == SqlBaseLexer.RIGHT_PAREN) {
                depth = Math.max(0, depth - 1);
            } else if (token.getType() == SqlBaseLexer.LEFT_PAREN && ++depth > maxDepth) {
                throw Limit.STATEMENT_DEPTH.exceededBy("The query", maxDepth);
            }
        }
    }
}

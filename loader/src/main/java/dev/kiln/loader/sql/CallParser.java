package dev.kiln.loader.sql;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.loader.procedure.BoundProcedure;
import dev.kiln.table.definition.Limit;
import dev.kiln.table.runtime.SqlFragments;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.execution.command.ExplainCommand;

/** Parses {@code [EXPLAIN [mode]] CALL [catalog.]system.name([name =>] value, ...)}. */
final class CallParser {
    private static final List<String> EXPLAIN_MODES = List.of("extended", "formatted", "codegen", "cost");

    private static final int MAX_ARGUMENTS = 32;

    private final String text;
    private final Tokens tokens;
    private final ParserInterface expressions;
    private final List<Optional<String>> names = new ArrayList<>();
    private final List<Expression> values = new ArrayList<>();

    CallParser(String text, ParserInterface expressions) {
        this.text = text;
        this.tokens = new Tokens(text);
        this.expressions = expressions;
    }

    /** Empty unless the text calls a procedure of a Kiln catalog. */
    Optional<LogicalPlan> parse(Supplier<CatalogManager> catalogs) throws ParseException {
        Optional<String> explain = tokens.skip("EXPLAIN")
                ? EXPLAIN_MODES.stream().filter(tokens::skip).findFirst().or(() -> Optional.of("simple"))
                : Optional.empty();
        if (!tokens.skip("CALL")) {
            return Optional.empty();
        }
        List<String> name = new ArrayList<>();
        do {
            name.add(Tokens.unquoted(tokens.take()));
        } while (tokens.skip("."));
        Optional<InternalCatalog> catalog = catalogOf(name, catalogs.get());
        if (catalog.isEmpty()) {
            return Optional.empty();
        }
        tokens.claim();
        readArguments();
        LogicalPlan call = new CallCommand(
                new BoundProcedure(catalog.get(), name.get(name.size() - 1), names), ScalaInterop.seq(values));
        return Optional.of(
                explain.isPresent() ? new ExplainCommand(call, ExplainMode.fromString(explain.get())) : call);
    }

    private static Optional<InternalCatalog> catalogOf(List<String> name, CatalogManager catalogs) {
        int size = name.size();
        if (size < 2 || size > 3 || !name.get(size - 2).equalsIgnoreCase("system")) {
            return Optional.empty();
        }
        if (size == 3 && !catalogs.isCatalogRegistered(name.get(0))) {
            return Optional.empty();
        }
        CatalogPlugin catalog = size == 3 ? catalogs.catalog(name.get(0)) : catalogs.currentCatalog();
        return catalog instanceof InternalCatalog kiln ? Optional.of(kiln) : Optional.empty();
    }

    private void readArguments() throws ParseException {
        expect("(");
        if (!tokens.skip(")")) {
            do {
                readArgument();
            } while (tokens.skip(","));
            expect(")");
        }
        if (!tokens.skipToEnd()) {
            throw mistake("the end of the statement");
        }
    }

    private void readArgument() throws ParseException {
        if (values.size() == MAX_ARGUMENTS) {
            throw ErrorCode.INVALID_SQL.error("The CALL has more arguments than any procedure takes."
                    + " Give a list as one, such as partitions => array('a', 'b').");
        }
        List<Token> argument = new ArrayList<>();
        int maxItems = Limit.PARTITIONS.allowed();
        int items = 1;
        while (!tokens.atEnd()
                && (tokens.depth() > 1
                        || !Set.of(",", ")").contains(tokens.peek().getText()))) {
            argument.add(tokens.take());
            // Spark needs kilobytes to parse each item.
            if (tokens.peek().getText().equals(",") && tokens.depth() == 2 && ++items > maxItems) {
                throw Limit.PARTITIONS.exceededBy("A list in the CALL", maxItems);
            }
        }
        boolean named = argument.size() > 1 && argument.get(1).getText().equals("=>");
        List<Token> value = argument.subList(named ? 2 : 0, argument.size());
        if (value.isEmpty()) {
            throw mistake("a value");
        }
        names.add(named ? Optional.of(Tokens.unquoted(argument.get(0))) : Optional.empty());
        int start = text.offsetByCodePoints(0, value.get(0).getStartIndex());
        int end = text.offsetByCodePoints(0, value.get(value.size() - 1).getStopIndex() + 1);
        // The value keeps its place, by which Spark orders ? markers and reports mistakes.
        Expression parsed = SqlFragments.parse(
                text.substring(0, start).replaceAll("[^\n]", " ") + text.substring(start, end),
                expressions::parseExpression);
        Limit.STATEMENT_DEPTH.require("An argument of the CALL", depthOf(parsed));
        values.add(parsed);
    }

    /** Without recursion, which a chain of operators would overflow, as it would Spark's analyzer. */
    private static int depthOf(Expression root) {
        int depth = 0;
        for (List<Expression> level = List.of(root); !level.isEmpty(); depth++) {
            level = level.stream()
                    .flatMap(node -> ScalaInterop.list(node.children()).stream())
                    .toList();
        }
        return depth;
    }

    private void expect(String symbol) {
        if (!tokens.skip(symbol)) {
            throw mistake("'" + symbol + "'");
        }
    }

    private KilnException mistake(String expected) {
        Token found = tokens.peek();
        return ErrorCode.INVALID_SQL.error("Syntax error in CALL at line " + found.getLine() + ", position "
                + found.getCharPositionInLine() + ": expected " + expected
                + ". Write it like CALL system.load(table => 'events').");
    }
}

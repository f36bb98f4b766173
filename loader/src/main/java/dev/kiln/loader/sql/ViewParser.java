package dev.kiln.loader.sql;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.loader.view.CreateView;
import dev.kiln.loader.view.DropView;
import dev.kiln.loader.view.ExplainView;
import dev.kiln.loader.view.RefreshTarget;
import dev.kiln.loader.view.ShowViews;
import dev.kiln.table.derived.RefreshPolicy;
import dev.kiln.table.runtime.SqlFragments;
import dev.kiln.table.setting.Durations;
import dev.kiln.views.definition.ViewDraft;
import dev.kiln.views.refresh.Refresh;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.types.StructType;

/** Parses the statements about materialized views. Names, a view's table clauses and its query are left to Spark. */
final class ViewParser {

    private static final StructType EXPLAINED =
            StructType.fromDDL("source string, change string, mode string, reason string");

    private final SparkSession spark;
    private final String text;
    private final Tokens tokens;
    private final ParserInterface next;

    ViewParser(SparkSession spark, String text, ParserInterface next) {
        this.spark = spark;
        this.text = text;
        this.tokens = new Tokens(text);
        this.next = next;
    }

    /** Empty unless the text is about a materialized view in a Kiln catalog. */
    Optional<LogicalPlan> parse() throws ParseException {
        Optional<KilnStatement> statement = Optional.empty();
        if (tokens.skip("CREATE")) {
            statement = create().map(create -> KilnStatement.withoutResult(
                    "CREATE MATERIALIZED VIEW " + create.target(), footprintOf(create), create::run));
        } else if (tokens.skip("REFRESH")) {
            statement = refresh();
        } else if (tokens.skip("DROP")) {
            statement = drop();
        } else if (tokens.skip("EXPLAIN")) {
            statement = explain();
        } else if (tokens.skip("SHOW")) {
            statement = show();
        }
        return statement.map(StatementCommand::new);
    }

    private Optional<CreateView> create() throws ParseException {
        boolean replace = skip("OR", "REPLACE");
        if (!skip("MATERIALIZED", "VIEW")) {
            return Optional.empty();
        }
        boolean skipExisting = skip("IF", "NOT", "EXISTS");
        Optional<TableTarget> target = target();
        if (target.isEmpty()) {
            return Optional.empty();
        }
        tokens.claim();
        if (replace && skipExisting) {
            throw ErrorCode.INVALID_SQL.error("OR REPLACE and IF NOT EXISTS contradict each other. Keep one.");
        }
        if (tokens.peek().getText().equals("(")) {
            throw ErrorCode.UNSUPPORTED_OPTION.error(
                    "A materialized view takes no list of columns. Name them in its query, with AS.");
        }
        String clauses = textOf(takeUntil(Set.of("REFRESH", "AS")));
        RefreshPolicy policy = policy();
        clauses += " " + textOf(takeUntil(Set.of("AS")));
        if (!tokens.skip("AS")) {
            throw mistake("AS and a query");
        }
        List<Token> query = takeUntil(Set.of(";"));
        requireEnd();
        boolean withData = !removeEnding(query, "WITH", "NO", "DATA");
        removeEnding(query, "WITH", "DATA");
        if (query.isEmpty()) {
            throw mistake("a query");
        }
        return Optional.of(new CreateView(
                target.get(),
                textOf(query),
                options(clauses, policy),
                CreateView.IfExists.of(replace, skipExisting),
                withData));
    }

    private static Footprint footprintOf(CreateView create) {
        return Footprint.changing(create.target())
                .running(create.query())
                .setting(create.options().properties().keySet());
    }

    private Optional<KilnStatement> explain() throws ParseException {
        if (Set.of("EXTENDED", "FORMATTED", "COST", "CODEGEN")
                .contains(tokens.peek().getText().toUpperCase(Locale.ROOT))) {
            tokens.take();
        }
        Optional<CreateView> found = tokens.skip("CREATE") ? create() : Optional.empty();
        return found.map(create -> new KilnStatement(
                "EXPLAIN CREATE MATERIALIZED VIEW " + create.target(),
                EXPLAINED,
                footprintOf(create),
                session -> new ExplainView(create)
                        .run(session).stream()
                                .map(forecast -> RowFactory.create(
                                        forecast.source().toString(),
                                        forecast.change(),
                                        forecast.mode().toString(),
                                        forecast.reason()))
                                .toList()));
    }

    private Optional<KilnStatement> show() throws ParseException {
        if (!skip("MATERIALIZED", "VIEWS")) {
            return Optional.empty();
        }
        List<String> name = tokens.skip("IN") || tokens.skip("FROM") ? name("a database's name") : List.of();
        CatalogManager catalogs = spark.sessionState().catalogManager();
        boolean namesCatalog = !name.isEmpty() && catalogs.isCatalogRegistered(name.get(0));
        if (!((namesCatalog ? catalogs.catalog(name.get(0)) : catalogs.currentCatalog())
                instanceof InternalCatalog catalog)) {
            return Optional.empty();
        }
        String pattern = tokens.skip("LIKE") || tokens.peek().getText().matches("(?s)['\"].*") ? pattern() : "*";
        requireEnd();
        ShowViews show = new ShowViews(
                catalog,
                name.isEmpty() ? List.of(catalogs.currentNamespace()) : name.subList(namesCatalog ? 1 : 0, name.size()),
                pattern);
        return Optional.of(new KilnStatement(
                "SHOW MATERIALIZED VIEWS",
                ShowViews.OUTPUT,
                () -> Footprint.listing(catalog, show.listed()),
                show::run));
    }

    private String pattern() throws ParseException {
        if (tokens.atEnd()
                || !(SqlFragments.parse(tokens.peek().getText(), next::parseExpression) instanceof Literal text)
                || !SparkTypes.isString(text.dataType())) {
            throw mistake("a pattern in quotes");
        }
        tokens.take();
        return text.value().toString();
    }

    private RefreshPolicy policy() {
        if (!tokens.skip("REFRESH") || skip("ON", "COMMIT")) {
            return RefreshPolicy.ON_COMMIT;
        }
        if (tokens.skip("MANUAL")) {
            return RefreshPolicy.MANUAL;
        }
        if (!tokens.skip("EVERY")) {
            throw mistake("ON COMMIT, EVERY or MANUAL");
        }
        String interval = tokens.take().getText() + " " + tokens.take().getText();
        return new RefreshPolicy(
                RefreshPolicy.Trigger.EVERY,
                Durations.parse(interval)
                        .filter(time -> time.toSeconds() > 0)
                        .orElseThrow(() -> ErrorCode.INVALID_SQL.error("A view cannot be refreshed every '" + interval
                                + "'. Give a number and a unit from seconds to weeks, such as 10 MINUTES.")));
    }

    private ViewDraft.Options options(String text, RefreshPolicy policy) {
        TableClauses clauses = TableClauses.parse(
                        text,
                        next,
                        "PARTITIONED BY (day) TBLPROPERTIES (orderByKey = 'usr') REFRESH MANUAL AS SELECT ...")
                .orElseThrow(
                        () -> ErrorCode.UNSUPPORTED_OPTION.error(
                                "A materialized view takes only COMMENT, PARTITIONED BY, CLUSTERED BY, TBLPROPERTIES and REFRESH before its query. Leave the rest out."));
        return new ViewDraft.Options(clauses.partitioning(), clauses.properties(), policy);
    }

    private Optional<KilnStatement> refresh() throws ParseException {
        Optional<TableTarget> found = skip("MATERIALIZED", "VIEW") ? target() : Optional.empty();
        return found.map(target -> {
            boolean full = tokens.skip("FULL");
            requireEnd();
            return new KilnStatement(
                    "REFRESH MATERIALIZED VIEW " + target,
                    Refresh.Result.SCHEMA,
                    Footprint.changing(target),
                    session -> Refresh.withThoseBelow(RefreshTarget.viewAt(target), full).stream()
                            .map(Refresh.Result::toRow)
                            .toList());
        });
    }

    private Optional<KilnStatement> drop() throws ParseException {
        if (!skip("MATERIALIZED", "VIEW")) {
            return Optional.empty();
        }
        boolean ifExists = skip("IF", "EXISTS");
        return target().map(target -> {
            DropView drop = new DropView(target, ifExists, !tokens.skip("RESTRICT") && tokens.skip("CASCADE"));
            requireEnd();
            return KilnStatement.withoutResult(
                    "DROP MATERIALIZED VIEW " + target,
                    () -> Footprint.changing(drop.targets().toArray(TableTarget[]::new)),
                    session -> drop.run());
        });
    }

    private Optional<TableTarget> target() throws ParseException {
        return TableTarget.ifInternal(spark, name("the view's name"));
    }

    private List<String> name(String expected) throws ParseException {
        List<Token> name = new ArrayList<>();
        while (name.isEmpty() || tokens.peek().getText().equals(".")) {
            if (!name.isEmpty()) {
                name.add(tokens.take());
            }
            if (tokens.atEnd()) {
                throw mistake(expected);
            }
            name.add(tokens.take());
        }
        return ScalaInterop.list(next.parseMultipartIdentifier(textOf(name)));
    }

    private boolean skip(String first, String... rest) {
        if (!tokens.skip(first)) {
            return false;
        }
        return Arrays.stream(rest).allMatch(tokens::skip);
    }

    /** Stops before one of these words outside brackets. */
    private List<Token> takeUntil(Set<String> words) {
        List<Token> taken = new ArrayList<>();
        int outside = tokens.depth();
        while (!tokens.atEnd()
                && (tokens.depth() > outside
                        || !words.contains(tokens.peek().getText().toUpperCase(Locale.ROOT)))) {
            taken.add(tokens.take());
        }
        return taken;
    }

    private static boolean removeEnding(List<Token> taken, String... words) {
        List<Token> ending = taken.subList(Math.max(0, taken.size() - words.length), taken.size());
        boolean found = ending.stream()
                .map(token -> token.getText().toUpperCase(Locale.ROOT))
                .toList()
                .equals(List.of(words));
        if (found) {
            ending.clear();
        }
        return found;
    }

    private String textOf(List<Token> taken) {
        return taken.isEmpty()
                ? ""
                : text.substring(
                        text.offsetByCodePoints(0, taken.get(0).getStartIndex()),
                        text.offsetByCodePoints(0, taken.get(taken.size() - 1).getStopIndex() + 1));
    }

    private void requireEnd() {
        if (!tokens.skipToEnd()) {
            throw mistake("the end of the statement");
        }
    }

    private KilnException mistake(String expected) {
        Token found = tokens.peek();
        return ErrorCode.INVALID_SQL.error(
                "Syntax error at line " + found.getLine() + ", position " + found.getCharPositionInLine()
                        + ": expected " + expected
                        + ". Write it like CREATE MATERIALIZED VIEW v REFRESH MANUAL AS SELECT ..., REFRESH MATERIALIZED VIEW v or DROP MATERIALIZED VIEW v.");
    }
}

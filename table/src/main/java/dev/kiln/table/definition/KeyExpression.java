package dev.kiln.table.definition;

import dev.kiln.compat.SparkTypes;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.UserDefinedType;

/**
 * A sort key or an indexed value that is not a whole column: a field of a struct, or {@code lower} of a column or a field.
 *
 * @param path the column's name, and then those of the fields
 * @param operand the column or the field
 */
public record KeyExpression(TableColumn base, List<String> path, TableColumn operand, boolean lowered) {
    private static final String NAME = "(?:\\w++|`(?:[^`]|``)++`)";
    private static final String PATH = NAME + "(?:\\." + NAME + ")*+";

    /** Matches a plain name too. */
    static final String SYNTAX = "(?i:lower)\\s*\\(\\s*" + PATH + "\\s*\\)|" + PATH;

    private static final Pattern WHOLE = Pattern.compile(SYNTAX);
    private static final Pattern STEP = Pattern.compile(NAME);
    private static final Pattern CALL = Pattern.compile("(?s)(?i:lower)\\s*\\((.*)\\)");

    /** Empty for the name of a column, and for text that is no expression of these columns. */
    static Optional<KeyExpression> find(String text, List<TableColumn> columns) {
        if (!WHOLE.matcher(text).matches()
                || columns.stream().anyMatch(column -> isSame(List.of(column.name()), List.of(text)))) {
            return Optional.empty();
        }
        Matcher call = CALL.matcher(text);
        boolean lowered = call.matches();
        List<String> path = STEP.matcher(lowered ? call.group(1) : text)
                .results()
                .map(step -> ColumnFinder.split(step.group()).get(0))
                .toList();
        return columns.stream()
                .filter(column -> isSame(List.of(column.name()), path.subList(0, 1)))
                .flatMap(column -> within(column, lowered))
                .filter(found -> isSame(found.path, path))
                .min(Comparator.comparing(
                        found -> !found.path.subList(1, path.size()).equals(path.subList(1, path.size()))));
    }

    /**
     * {@code lower} of a string as an index has it. It has Spark's ASCII characters, and between them characters that are
     * not ASCII, though maybe other ones. So it compares with ASCII text just as Spark's does.
     */
    public static TableColumn lowerOf(TableColumn text) {
        // The only other characters whose small forms have an ASCII letter.
        Expr kelvin = Expr.call("replaceAll", text.reference(), Literals.string("\u212A"), Literals.string("k"));
        Expr dotted = Expr.call("replaceAll", kelvin, Literals.string("\u0130"), Literals.string("i\u0307"));
        return new TableColumn(
                DataTypes.createStructField("lower(" + text.name() + ")", DataTypes.StringType, true),
                "lower(" + text.physicalName() + ")",
                DataTypes.StringType,
                Expr.call("toNullable", Expr.call("lower", dotted)));
    }

    /** Whether {@link #lowerOf} holds. It does not where Java's default language has its own small letter for I. */
    public static boolean lowerIsPlain() {
        return !Locale.getDefault().getLanguage().matches("tr|az|lt");
    }

    /** Takes one of a table's keys. */
    public static boolean isComputed(TableColumn key) {
        return !key.reference().equals(Expr.column(key.physicalName()));
    }

    /** What the files of a key's index are named after. That of an expression differs for each type that it has had. */
    static String indexNameOf(TableColumn key) {
        return isComputed(key)
                ? (key.physicalName() + "." + key.type().typeName()).replaceAll("\\W", "-")
                : key.physicalName();
    }

    /** The expression as if it were a column. */
    TableColumn asColumn() {
        return lowered ? lowerOf(operand) : operand;
    }

    /** The same expression, whatever its column and fields are called by now. Empty if one has been dropped. */
    Optional<KeyExpression> among(List<TableColumn> columns) {
        return columns.stream()
                .filter(column -> column.physicalName().equals(base.physicalName()))
                .flatMap(column -> within(column, lowered))
                .filter(found -> found.operand.physicalName().equals(operand.physicalName()))
                .findFirst();
    }

    String spelling() {
        return spellingWith(base.name());
    }

    /** With another name for its column. */
    String spellingWith(String column) {
        String names = Stream.concat(Stream.of(column), path.stream().skip(1))
                .map(ColumnMentions::quote)
                .collect(Collectors.joining("."));
        return lowered ? "lower(" + names + ")" : names;
    }

    /** All those over one column. */
    static Stream<KeyExpression> within(TableColumn column, boolean lowered) {
        Stream<KeyExpression> fields =
                StructFields.in(column).map(field -> new KeyExpression(column, field.path(), field.column(), lowered));
        return lowered
                ? Stream.concat(Stream.of(new KeyExpression(column, List.of(column.name()), column, true)), fields)
                        .filter(found -> SparkTypes.isString(found.operand.type())
                                && !(column.field().dataType() instanceof UserDefinedType))
                : fields;
    }

    private static boolean isSame(List<String> names, List<String> others) {
        return names.stream()
                .map(ColumnHistory::key)
                .toList()
                .equals(others.stream().map(ColumnHistory::key).toList());
    }
}

package dev.kiln.table.definition;

import dev.kiln.error.ErrorCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.UserDefinedType;

/** Finds the columns that a definition names, ignoring case, and checks that they suit their use. */
final class ColumnFinder {
    private static final Pattern LIST_ITEM =
            Pattern.compile("\\G\\s*(?:`((?:[^`]|``)*+)`\\s*|((?:" + KeyExpression.SYNTAX + ")\\s*|[^,]*))(,|\\z)");

    private final List<TableColumn> columns;
    private final Map<String, TableColumn> byName = new HashMap<>();

    ColumnFinder(List<TableColumn> columns) {
        this.columns = columns;
        for (TableColumn column : columns) {
            if (byName.put(column.name().toLowerCase(Locale.ROOT), column) != null) {
                throw ErrorCode.INVALID_DEFINITION.error(
                        "two columns are named " + column.name() + ", and names match ignoring case. Rename one");
            }
        }
    }

    TableColumn find(String use, String name) {
        TableColumn column = byName.get(name.toLowerCase(Locale.ROOT));
        if (column == null) {
            String nearest = columns.isEmpty()
                    ? "another"
                    : PropertyChecks.nearest(
                            name, columns.stream().map(TableColumn::name).toList());
            throw ErrorCode.INVALID_DEFINITION.error(use + " names the column '" + name
                    + "', which the table does not have. Did you mean " + nearest + "?");
        }
        return column;
    }

    /** {@code suits} tests the column's type, and {@code wanted} says what it accepts. */
    TableColumn find(String use, String name, Predicate<DataType> suits, String wanted) {
        return suiting(use, find(use, name), suits, wanted);
    }

    private static TableColumn suiting(String use, TableColumn column, Predicate<DataType> suits, String wanted) {
        if (column.field().dataType() instanceof UserDefinedType) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    use + " cannot use " + column.name() + ", which has a user-defined type. It takes " + wanted);
        }
        if (!suits.test(column.type())) {
            throw ErrorCode.INVALID_DEFINITION.error(use + " cannot use " + column.name() + ", which is "
                    + column.type().catalogString() + ". It takes " + wanted);
        }
        return column;
    }

    /** A column, or a {@link KeyExpression} as if it were one. */
    TableColumn findKey(String use, String text) {
        Optional<KeyExpression> expression = KeyExpression.find(text, columns);
        if (expression.isEmpty() && text.matches("(?s).*[.(\\[].*") && !byName.containsKey(ColumnHistory.key(text))) {
            throw ErrorCode.INVALID_DEFINITION.error(use + " names '" + text
                    + "', which is no column, no scalar field of a struct, and not lower() of a string."
                    + " Store any other expression in a column of its own");
        }
        return expression.map(KeyExpression::asColumn).orElseGet(() -> find(use, text));
    }

    List<TableColumn> findKeys(String use, List<String> texts, Predicate<DataType> suits, String wanted) {
        return eachOnce(use, texts, text -> suiting(use, findKey(use, text), suits, wanted));
    }

    List<TableColumn> findAll(String use, List<String> names, Predicate<DataType> suits, String wanted) {
        return eachOnce(use, names, name -> find(use, name, suits, wanted));
    }

    private static List<TableColumn> eachOnce(String use, List<String> names, Function<String, TableColumn> find) {
        List<TableColumn> found = new ArrayList<>();
        for (String name : names) {
            TableColumn column = find.apply(name);
            if (found.contains(column)) {
                throw ErrorCode.INVALID_DEFINITION.error(use + " names " + column.name() + " twice. Name it once");
            }
            found.add(column);
        }
        return found;
    }

    /** Splits a comma-separated list, in which a name may be backquoted. */
    static List<String> split(String list) {
        List<String> names = new ArrayList<>();
        Matcher item = LIST_ITEM.matcher(list);
        boolean more = true;
        while (more && item.find()) {
            names.add(
                    item.group(1) != null
                            ? item.group(1).replace("``", "`")
                            : item.group(2).strip());
            more = !item.group(3).isEmpty();
        }
        return names;
    }
}

package dev.kiln.sources.convert;

import dev.kiln.compat.Frames;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.table.definition.ColumnDefaults;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.types.StoredTypes;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VarcharType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/** Gives a source's rows the columns of a table. A column that already has its type is passed on untouched. */
public final class ColumnMatcher {
    private static final int MAX_VALUE_LENGTH = 200;
    private static final String DECIMAL_COMMAS = "kiln.decimalCommas";
    private static final Pattern THOUSANDS = Pattern.compile("\\s*[-+]?[1-9]\\d{0,2}\\.\\d{3}\\s*");

    private ColumnMatcher() {}

    /** Marks text in which 1.200 may be a whole number. A column keeps the mark if a query passes it on unchanged. */
    public static StructType withDecimalCommas(StructType text) {
        Metadata mark = new MetadataBuilder().putBoolean(DECIMAL_COMMAS, true).build();
        return new StructType(Arrays.stream(text.fields())
                .map(field -> SparkTypes.isString(field.dataType())
                        ? new StructField(field.name(), field.dataType(), true, mark)
                        : field)
                .toArray(StructField[]::new));
    }

    public static Dataset<Row> match(Dataset<Row> source, List<TableColumn> columns, Conversions conversions) {
        List<Attribute> available = ScalaInterop.list(Frames.planOf(source).output());
        Map<String, List<Attribute>> byName =
                available.stream().collect(Collectors.groupingBy(attribute -> Names.key(attribute.name())));
        return source.select(columns.stream()
                .map(column -> Frames.column(
                                limitLength(convert(valueFor(column, byName, available), column, conversions), column))
                        .as(column.name()))
                .toArray(Column[]::new));
    }

    /** Fails on a NULL in a NOT NULL column as an insert would, but naming the file. Takes matched rows. */
    public static Dataset<Row> requireValues(Dataset<Row> matched, List<TableColumn> columns) {
        List<Attribute> values = ScalaInterop.list(Frames.planOf(matched).output());
        return matched.select(IntStream.range(0, columns.size())
                .mapToObj(index -> Frames.column(requireValue(values.get(index), columns.get(index)))
                        .as(columns.get(index).name()))
                .toArray(Column[]::new));
    }

    static Expression requireValue(Expression value, TableColumn column) {
        if (column.nullable() || !value.nullable()) {
            return value;
        }
        String name = column.name();
        Expression refusal = new RowCheck(Literal.TrueLiteral(), value.dataType(), always -> {
            throw ErrorCode.BAD_INPUT.error("The column " + name + " is NOT NULL, but a row has NULL for it."
                    + " Correct the row, or supply a value in a sourceQuery.");
        });
        return new Coalesce(ScalaInterop.seq(List.of(value, refusal)));
    }

    /** Converts a column, failing the query on a value that would change. */
    public static Expression convert(Expression source, TableColumn column, Conversions conversions) {
        DataType from = StoredTypes.erase(source.dataType());
        DataType to = column.type().asNullable();
        if (DataType.equalsIgnoreCaseAndNullability(from, to)) {
            return source;
        }
        if (Conversions.isWidening(from, to)) {
            return new Cast(source, to, Option.apply(conversions.zone()), EvalMode.ANSI());
        }
        Conversion conversion = conversions
                .forColumn(column.name())
                .between(from, to)
                .orElseThrow(() -> ErrorCode.SOURCE_SCHEMA_MISMATCH.error(
                        "The column " + column.name() + " is " + to.catalogString() + ", but the source has it as "
                                + from.catalogString() + ". Convert it in a sourceQuery."));
        Conversion toText = conversions.cast(from, DataTypes.StringType);
        String name = column.name();
        String advice = conversions.adviceFor(to);
        Conversion asDeclared = conversions.between(from, to).orElseThrow();
        boolean hasCommas = to instanceof NumericType
                && source instanceof Attribute text
                && text.metadata().contains(DECIMAL_COMMAS);
        return new RowCheck(source, to, value -> {
            if (hasCommas && THOUSANDS.matcher(value.toString()).matches()) {
                throw misfit(
                        value,
                        name,
                        to,
                        "Its files have decimal commas, and the sourceQuery passes it on as text."
                                + " Parse it there, as with replace(replace(c, '.', ''), ',', '.').");
            }
            try {
                return conversion.apply(value);
            } catch (RuntimeException e) {
                throw misfit(
                        toText.apply(value),
                        name,
                        to,
                        converts(asDeclared, value) ? adviseOnDigits(name, to, conversions) : advice);
            }
        });
    }

    /** The error that {@link #match} would give for a value, as text. It is empty if the value fits, and NULL for NULL. */
    public static Expression faultIn(Expression source, TableColumn column, Conversions conversions) {
        Expression check =
                limitLength(convert(new BoundReference(0, source.dataType(), true), column, conversions), column);
        return new RowCheck(source, DataTypes.StringType, value -> {
            try {
                check.eval(new GenericInternalRow(new Object[] {value}));
                return UTF8String.EMPTY_UTF8;
            } catch (KilnException e) {
                return UTF8String.fromString(e.getMessage());
            }
        });
    }

    private static boolean converts(Conversion conversion, Object value) {
        try {
            conversion.apply(value);
            return true;
        } catch (RuntimeException e) {
            return false;
        }
    }

    private static String adviseOnDigits(String column, DataType type, Conversions conversions) {
        String others = conversions.inferred().stream()
                .filter(key -> !key.equals(Names.key(column)))
                .sorted()
                .map(QuotingUtils::quoteIfNeeded)
                .collect(Collectors.joining(","));
        return "That type counts as only inferred, and would not keep the value's digits. To keep them, run SET "
                + KilnSettings.ALTER_REWRITES_ROWS.key() + " = true and then ALTER TABLE ... ALTER COLUMN "
                + (StoredTypes.isNested(type)
                        ? QuotingUtils.quoteIfNeeded(column) + ".<field>"
                        : QuotingUtils.quoteIfNeeded(column))
                + " TYPE string. To load it as a number, set the property "
                + TableProperty.INFERRED_COLUMNS.key() + " to "
                + Literal.create(others, DataTypes.StringType).sql() + ".";
    }

    /** An insert checks {@code char} and {@code varchar} too, but names neither the column nor the value. */
    private static Expression limitLength(Expression text, TableColumn column) {
        DataType type = ScalaInterop.optional(
                        CharVarcharUtils.getRawType(column.field().metadata()))
                .orElse(column.field().dataType());
        if (!(type instanceof VarcharType || type instanceof CharType)) {
            return text;
        }
        int length = type instanceof VarcharType varchar ? varchar.length() : ((CharType) type).length();
        String name = column.name();
        return new RowCheck(text, DataTypes.StringType, value -> {
            if (((UTF8String) value).trimRight().numChars() > length) {
                throw misfit(
                        value,
                        name,
                        type,
                        "Correct it, give the column a type that holds it, or convert it in a sourceQuery.");
            }
            return value;
        });
    }

    private static KilnException misfit(Object text, String column, DataType type, String advice) {
        return ErrorCode.BAD_INPUT.error("The value " + quote(text) + " does not fit the column " + column
                + ", which is " + type.catalogString() + ". " + advice);
    }

    /** A value from the source as an error message shows it. */
    public static String quote(Object text) {
        return "'" + StringUtils.abbreviate(text.toString().replaceAll("[\r\n]+$|\0", ""), MAX_VALUE_LENGTH) + "'";
    }

    /** A column that the source lacks has its default. */
    private static Expression valueFor(
            TableColumn column, Map<String, List<Attribute>> byName, List<Attribute> available) {
        List<Attribute> found = byName.getOrDefault(Names.key(column.name()), List.of());
        if (found.size() > 1) {
            throw ErrorCode.SOURCE_SCHEMA_MISMATCH.error("The source has " + found.size() + " columns named "
                    + column.name() + ", and names match ignoring case. Rename all but one.");
        }
        if (found.isEmpty() && ColumnDefaults.sqlOf(column.field()).isPresent()) {
            return ColumnDefaults.valueOf(column.field());
        }
        if (found.isEmpty()) {
            throw ErrorCode.SOURCE_SCHEMA_MISMATCH.error(
                    "The source has no column " + column.name() + ". Its columns are "
                            + quote(available.stream()
                                    .map(Attribute::name)
                                    .filter(name -> !Trace.COLUMNS.contains(name) && !name.equals(Trace.ORDER))
                                    .collect(Collectors.joining(", ")))
                            + ". Supply it in a sourceQuery, such as 'SELECT *, NULL AS "
                            + QuotingUtils.quoteIfNeeded(column.name())
                            + " FROM source' with its name in the source in place of NULL if it has one;"
                            + " or match the source with ALTER TABLE ... RENAME COLUMN. DROP COLUMN would discard the values that the table has.");
        }
        return found.get(0);
    }
}

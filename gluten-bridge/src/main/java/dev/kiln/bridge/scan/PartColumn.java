package dev.kiln.bridge.scan;

import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.MetadataAttribute;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/** The hidden column that names each row's part, as {@code $parts} does. */
public record PartColumn(String name) implements MetadataColumn {
    /** The physical names of stored columns start with a letter. */
    static final String PHYSICAL_NAME = "_kiln_part";

    /** It is called {@code _part}, with more underscores in front while the table has a column of that name. */
    public static PartColumn of(TableDefinition definition) {
        return new PartColumn(unusedName("_part", definition));
    }

    static String unusedName(String wanted, TableDefinition definition) {
        String name = wanted;
        while (definition.findColumn(name).isPresent()) {
            name = "_" + name;
        }
        return name;
    }

    @Override
    public DataType dataType() {
        return DataTypes.StringType;
    }

    @Override
    public boolean isNullable() {
        return false;
    }

    @Override
    public String comment() {
        return "The path of the part that holds the row";
    }

    public TableColumn asColumn() {
        return new TableColumn(
                new StructField(name, dataType(), false, MetadataAttribute.metadata(name)), PHYSICAL_NAME);
    }

    /** The parts that pass those of the predicates that compare this column with a list of paths. */
    public List<Part> select(List<Part> parts, Predicate... predicates) {
        List<Set<String>> lists = Arrays.stream(predicates)
                .filter(this::listsPaths)
                .map(PartColumn::pathsIn)
                .toList();
        return parts.stream()
                .filter(part -> lists.stream().allMatch(paths -> paths.contains(part.path())))
                .toList();
    }

    private boolean listsPaths(Predicate predicate) {
        return (predicate.name().equals("IN") || predicate.name().equals("="))
                && predicate.children()[0] instanceof NamedReference column
                && List.of(column.fieldNames()).equals(List.of(name))
                && Arrays.stream(predicate.children()).skip(1).allMatch(Literal.class::isInstance);
    }

    private static Set<String> pathsIn(Predicate list) {
        return Arrays.stream(list.children())
                .skip(1)
                .map(path -> String.valueOf(((Literal<?>) path).value()))
                .collect(Collectors.toSet());
    }
}

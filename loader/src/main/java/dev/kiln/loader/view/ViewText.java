package dev.kiln.loader.view;

import static java.util.stream.Collectors.joining;

import dev.kiln.catalog.SourceNames;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.views.definition.PlainView;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.ViewDraft;
import dev.kiln.views.definition.ViewTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.DataTypes;

/** Writes the statement that would create a view. Its query is as it was given, whatever has been renamed since. */
public final class ViewText {
    private ViewText() {}

    public static String of(String catalog, ViewTable table) {
        View view = View.of(table.pinned()).orElseThrow();
        Map<String, String> properties =
                new TreeMap<>(ViewDraft.Options.of(view).properties());
        properties.remove(TableProperty.OWNER.key());
        String comment = properties.remove(TableProperty.COMMENT.key());
        List<String> lines = new ArrayList<>(
                List.of("CREATE MATERIALIZED VIEW " + QuotingUtils.quoteIfNeeded(catalog) + "." + view.name()));
        if (comment != null) {
            lines.add("COMMENT " + literal(comment));
        }
        if (table.partitioning().length > 0) {
            lines.add(Arrays.stream(table.partitioning())
                    .map(Transform::describe)
                    .collect(joining(", ", "PARTITIONED BY (", ")")));
        }
        if (!properties.isEmpty()) {
            lines.add(clause(properties));
        }
        lines.add("REFRESH " + view.definition().refresh());
        lines.add("AS " + view.definition().query());
        return String.join("\n", lines) + "\n";
    }

    public static String of(String catalog, PlainView view) {
        Map<String, String> properties = new TreeMap<>(view.definition().properties());
        properties.remove(TableProperty.OWNER.key());
        String comment = properties.remove(TableProperty.COMMENT.key());
        List<String> lines = new ArrayList<>(List.of(Arrays.stream(
                        view.definition().schema().fields())
                .map(column -> QuotingUtils.quoteIfNeeded(column.name())
                        + ScalaInterop.optional(column.getComment())
                                .map(text -> " COMMENT " + literal(text))
                                .orElse(""))
                .collect(joining(
                        ", ", "CREATE VIEW " + QuotingUtils.quoteIfNeeded(catalog) + "." + view.name() + " (", ")"))));
        if (comment != null) {
            lines.add("COMMENT " + literal(comment));
        }
        if (!properties.isEmpty()) {
            lines.add(clause(properties));
        }
        lines.add("AS " + view.definition().query());
        view.definition().tables().stream()
                .filter(table -> table.spelling().size() < table.name().size())
                .forEach(table -> lines.add(StringUtils.normalizeSpace("-- " + SourceNames.quote(table.spelling())
                        + " means " + SourceNames.quote(table.fullName(catalog)))));
        return String.join("\n", lines) + "\n";
    }

    private static String clause(Map<String, String> properties) {
        return properties.entrySet().stream()
                .map(property -> literal(property.getKey()) + " = " + literal(property.getValue()))
                .collect(joining(", ", "TBLPROPERTIES (", ")"));
    }

    private static String literal(String text) {
        return Literal.create(text, DataTypes.StringType).sql();
    }
}

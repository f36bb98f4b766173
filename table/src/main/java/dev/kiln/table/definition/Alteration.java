package dev.kiln.table.definition;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.trees.CurrentOrigin;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableChange.AddColumn;
import org.apache.spark.sql.connector.catalog.TableChange.After;
import org.apache.spark.sql.connector.catalog.TableChange.ColumnChange;
import org.apache.spark.sql.connector.catalog.TableChange.ColumnPosition;
import org.apache.spark.sql.connector.catalog.TableChange.DeleteColumn;
import org.apache.spark.sql.connector.catalog.TableChange.RemoveProperty;
import org.apache.spark.sql.connector.catalog.TableChange.RenameColumn;
import org.apache.spark.sql.connector.catalog.TableChange.SetProperty;
import org.apache.spark.sql.connector.catalog.TableChange.UpdateColumnDefaultValue;
import org.apache.spark.sql.connector.catalog.TableChange.UpdateColumnPosition;
import org.apache.spark.sql.connector.catalog.TableChange.UpdateColumnType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Applies the changes of one {@code ALTER TABLE} to a definition, and finds out whether its parts would still fit. */
public final class Alteration {
    /** Replacing a table in place would lose whatever the statement left out, and how far its loads have got. */
    static final String COPY = "Create another table as you want it, and INSERT this one's rows into that";

    private static final String REWRITE =
            "To rewrite every row in one commit, which keeps all else about the table, run SET "
                    + KilnSettings.ALTER_REWRITES_ROWS.key() + " = true and repeat the statement";

    private static final String REBUILD =
            "CALL system.rebuild with order_by, partition_by or bucket_by, which leaves the table in use";

    private static final String RETYPE = "CALL system.rebuild with column_types, which leaves the table in use";

    private final TableDefinition before;
    private final boolean hasParts;
    private final List<TableColumn> columns;
    private ColumnMentions mentions;
    private ColumnHistory history;
    private @Nullable String reasonToRewrite;
    private boolean renamesField;

    private Alteration(TableDefinition before, boolean hasParts) {
        this.before = before;
        this.hasParts = hasParts;
        this.columns = new ArrayList<>(before.columns());
        this.mentions = ColumnMentions.of(before);
        this.history = before.history();
    }

    /** Applies all changes in order, or refuses. A table without parts may also change how they are written. */
    public static TableDefinition apply(
            TableName table, TableDefinition definition, List<? extends TableChange> changes, boolean hasParts) {
        Alteration alteration = new Alteration(definition, hasParts);
        TableDefinition altered = alteration.applyAll(table, changes);
        if (hasParts && alteration.reasonToRewrite != null) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "Cannot alter " + table + ": the table has rows, and " + alteration.reasonToRewrite + ".");
        }
        return altered;
    }

    /** As {@link #apply}, for a table whose parts may be rewritten. Empty if the changes do not need that. */
    public static Optional<TableDefinition> afterRewrite(
            TableName table, TableDefinition definition, List<? extends TableChange> changes) {
        Alteration alteration = new Alteration(definition, true);
        TableDefinition altered = alteration.applyAll(table, changes);
        return alteration.reasonToRewrite == null ? Optional.empty() : Optional.of(altered.rewritten());
    }

    /**
     * Adds columns whose physical names are settled, because parts have been written with them. One that is already
     * there just so is passed over. Empty if a name has been put to another use.
     */
    public static Optional<TableDefinition> withColumns(TableDefinition definition, List<TableColumn> added) {
        Alteration alteration = new Alteration(definition, true);
        Set<String> taken = definition.history().takenBeside(definition.columns());
        for (TableColumn column : added) {
            Optional<TableColumn> namesake = definition.findColumn(column.name());
            boolean fits = namesake.map(found -> found.physicalName().equals(column.physicalName())
                            && found.type().equals(column.type())
                            && found.nullable())
                    .orElseGet(() -> !taken.contains(ColumnHistory.key(column.physicalName()))
                            && !definition.history().hadColumnNamed(column.name()));
            if (!fits) {
                return Optional.empty();
            }
            if (namesake.isEmpty()) {
                alteration.columns.add(column);
            }
        }
        return Optional.of(alteration.result());
    }

    private TableDefinition applyAll(TableName table, List<? extends TableChange> changes) {
        try {
            // Each addition looks at all the columns, so a flood of them is refused first.
            DefinitionSize.require(
                    Limit.COLUMNS,
                    "it",
                    changes.stream().filter(AddColumn.class::isInstance).count());
            changes.forEach(this::apply);
            new DefinitionSize(schema(), mentions.transforms(), mentions.properties())
                    .requireWithinLimitsOr(DefinitionSize.of(before));
            return result();
        } catch (KilnException e) {
            String cause = e.getMessage();
            throw e.code().error("Cannot alter " + table + ": " + cause + (cause.endsWith("?") ? "" : "."), e);
        }
    }

    private void apply(TableChange change) {
        if (change instanceof ColumnChange column) {
            apply(column);
        } else if (change instanceof SetProperty || change instanceof RemoveProperty) {
            mentions = mentions.withProperties(
                    CatalogV2Util.applyPropertiesChanges(mentions.properties(), ScalaInterop.seq(List.of(change))));
        } else {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "the change " + change.getClass().getSimpleName() + " is not supported");
        }
    }

    private void apply(ColumnChange change) {
        String name = change.fieldNames()[0];
        boolean whole = change.fieldNames().length == 1;
        boolean givesDefault = change instanceof UpdateColumnDefaultValue
                || (change instanceof AddColumn add && add.defaultValue() != null);
        if (givesDefault && !whole) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error("the field " + String.join(".", change.fieldNames())
                    + " cannot have a default. Leave DEFAULT out, or give its column one");
        }
        if (change instanceof DeleteColumn drop && Boolean.TRUE.equals(drop.ifExists()) && !exists(drop.fieldNames())) {
            return;
        }
        if (hasParts && change instanceof AddColumn add && !add.isNullable() && initialValueOf(add) == null) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error("the new column " + String.join(".", add.fieldNames())
                    + " cannot be NOT NULL, because the table's rows have no value for it. Leave NOT NULL out"
                    + (whole ? ", or give it a DEFAULT" : ""));
        }
        renamesField |= !whole && change instanceof RenameColumn;
        if (whole && change instanceof AddColumn add) {
            add(add);
        } else if (whole && change instanceof DeleteColumn) {
            drop(find(name));
        } else if (whole && change instanceof RenameColumn rename) {
            rename(find(name), rename.newName());
        } else if (whole && change instanceof UpdateColumnPosition move) {
            TableColumn column = find(name);
            if (!(move.position() instanceof After after && find(after.column()).equals(column))) {
                columns.remove(column);
                columns.add(indexOf(move.position()), column);
            }
        } else if (change instanceof UpdateColumnDefaultValue update) {
            TableColumn column = find(name);
            columns.set(columns.indexOf(column), column.with(ColumnDefaults.with(column.field(), defaultOf(update))));
        } else {
            edit(find(name), change);
        }
    }

    private void add(AddColumn add) {
        String name = add.fieldNames()[0];
        requireFree(name);
        StructField plain = DataTypes.createStructField(name, add.dataType(), add.isNullable());
        StructField field = ColumnDefaults.with(
                add.comment() == null ? plain : plain.withComment(add.comment()),
                add.defaultValue() == null ? null : add.defaultValue().getSql());
        Object initial = initialValueOf(add);
        Optional<ColumnEvolution> evolution = initial == null
                ? Optional.of(ColumnEvolution.NONE)
                : ColumnEvolution.startingWith(initial, StoredTypes.erase(add.dataType()));
        if (evolution.isEmpty()) {
            needRewrite("they can take the default of " + name
                    + " as they are only if it is a number, text, bytes, a time or a boolean. " + REWRITE);
            history = history.inNewLineage();
        }
        columns.add(
                indexOf(add.position()),
                TableColumn.of(
                        field,
                        PhysicalNames.forAdded(name, history.takenBeside(columns)),
                        evolution.orElse(ColumnEvolution.NONE)));
    }

    private static @Nullable Object initialValueOf(AddColumn add) {
        return add.defaultValue() == null ? null : add.defaultValue().getValue().value();
    }

    @SuppressWarnings("deprecation")
    private static @Nullable String defaultOf(UpdateColumnDefaultValue update) {
        String sql = update.newDefaultValue();
        return sql == null || sql.isEmpty() ? null : sql;
    }

    private void drop(TableColumn column) {
        mentions.needing(column.name()).ifPresent(use -> {
            throw ErrorCode.INVALID_DEFINITION.error("the column " + column.name() + " cannot be dropped, because "
                    + use + " names it. " + wayToFree(use));
        });
        columns.remove(column);
        mentions = mentions.without(column.name());
        follow(column, List.of());
        history = history.retiring(List.of(column.physicalName())).withFormerName(column.name());
    }

    private String wayToFree(String use) {
        if (ColumnMentions.AGES.stream().map(TableProperty::key).anyMatch(use::equals)) {
            return "Unset " + use + " first";
        }
        return before.replacing().isPresent()
                        || List.of(
                                        TableProperty.UNIQUE_KEY.key(),
                                        TableProperty.VERSION_COLUMN.key(),
                                        TableProperty.DELETED_COLUMN.key())
                                .contains(use)
                ? COPY
                : "First " + REBUILD;
    }

    /** {@code now} is empty for a column that is dropped. */
    private void follow(TableColumn column, List<TableColumn> now) {
        List<TableColumn> others = columns.stream()
                .filter(other -> !other.physicalName().equals(column.physicalName()))
                .toList();
        mentions = mentions.following(
                Stream.concat(others.stream(), Stream.of(column)).toList(),
                Stream.concat(others.stream(), now.stream()).toList(),
                expression ->
                        ErrorCode.INVALID_DEFINITION.error("its sort key needs " + expression + ". First " + REBUILD));
    }

    private void rename(TableColumn column, String name) {
        if (!ColumnHistory.key(name).equals(ColumnHistory.key(column.name()))) {
            requireFree(name);
            history = history.withFormerName(column.name());
        }
        columns.set(columns.indexOf(column), column.named(name));
        mentions = mentions.renaming(Map.of(ColumnHistory.key(column.name()), name));
        follow(column, List.of(column.named(name)));
    }

    private void edit(TableColumn column, ColumnChange change) {
        ColumnEdit edit = ColumnEdit.of(column, change, before.format());
        Optional<String> obstacle = edit.obstacle().or(() -> LayoutTypes.obstacle(before, column, edit.after()));
        TableColumn after = edit.after();
        if (change instanceof RenameColumn || change instanceof DeleteColumn) {
            follow(column, List.of(after));
        }
        if (obstacle.isPresent()) {
            if (before.identifiesRowsBy(column) && !ColumnEdit.keepsValuesApart(column.type(), after.type())) {
                requireNoParts("two values of the key column " + column.name() + " could become one");
            }
            needRewrite(obstacle.get() + ". "
                    + (change instanceof UpdateColumnType
                            ? RETYPE + ". Or, " + StringUtils.uncapitalize(REWRITE)
                            : REWRITE));
        }
        if (obstacle.isPresent() || (!hasParts && !after.isStoredAs(column))) {
            history = history.inNewLineage();
            after = new TableColumn(after.field(), after.physicalName());
        }
        columns.set(columns.indexOf(column), after);
    }

    private TableDefinition result() {
        if (columns.isEmpty()) {
            throw ErrorCode.INVALID_DEFINITION.error("it would have no column left. Add another first");
        }
        TableDefinition.checkColumns(columns);
        columns.stream()
                .filter(column -> !before.columns().contains(column))
                .forEach(column -> ColumnDefaults.check(column.field()));
        TableDefinition resolved = mentions.withProperties(
                        PropertyChecks.check(mentions.properties(), before.properties()))
                .resolve(columns)
                .withHistory(history);
        if (resolved.format() != before.format()) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error("its storage type cannot be altered. " + COPY);
        }
        TableDefinition after = !resolved.keys().lowCardinality().isEmpty()
                ? resolved
                : resolved.withAutoLowCardinality(
                        Compatibility.counterparts(before.autoLowCardinality(), resolved).stream()
                                .filter(column -> SparkTypes.isString(column.type()))
                                .toList());
        if (hasParts && before.replacing().isPresent() && after.keys().unique() != null) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "it is a replacing table with rows. CALL system.rebuild with unique_key, which converts it");
        }
        Compatibility.differenceInRowsThatCount(before, after)
                .ifPresent(aspect -> requireNoParts(aspect + " decides which of them count"));
        Compatibility.differenceInLayout(before, after)
                .ifPresent(aspect -> needRewrite("its parts were written for " + aspect + " as set now. "
                        + (Compatibility.ARRANGEMENT.contains(aspect)
                                ? REBUILD + ". Or, " + StringUtils.uncapitalize(REWRITE)
                                : REWRITE)));
        if (!Compatibility.encodeAlike(before, after)) {
            needRewrite("its parts were written for lowCardKey as set now. " + REWRITE);
        }
        if (hasParts && renamesField && reasonToRewrite != null) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "a rewrite finds fields by name, so it cannot also rename one. Rename the field first, by itself");
        }
        return after;
    }

    private void needRewrite(String reason) {
        if (reasonToRewrite == null) {
            reasonToRewrite = reason;
        }
    }

    /** For a change that no rewrite could make without changing which rows there are. */
    private void requireNoParts(String obstacle) {
        if (hasParts) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error("the table has rows, and " + obstacle + ". " + COPY);
        }
    }

    private void requireFree(String name) {
        if (columns.stream().anyMatch(column -> ColumnHistory.key(column.name()).equals(ColumnHistory.key(name)))) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "it already has a column " + name + ", and names match ignoring case. Choose another name");
        }
    }

    private TableColumn find(String name) {
        return new ColumnFinder(columns).find("the change", name);
    }

    private StructType schema() {
        return new StructType(columns.stream().map(TableColumn::field).toArray(StructField[]::new));
    }

    private boolean exists(String[] path) {
        return schema().findNestedField(
                        ScalaInterop.seq(List.of(path)), true, String::equalsIgnoreCase, CurrentOrigin.get())
                .isDefined();
    }

    private int indexOf(@Nullable ColumnPosition position) {
        if (position instanceof After after) {
            return columns.indexOf(find(after.column())) + 1;
        }
        return position == null ? columns.size() : 0;
    }
}

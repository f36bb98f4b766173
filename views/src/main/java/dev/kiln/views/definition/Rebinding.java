package dev.kiln.views.definition;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.derived.InlinedView;
import dev.kiln.table.derived.PlainViewDefinition;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.derived.ViewSource;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.Warehouse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructField;

/**
 * What the names in a materialized view's query have come to mean since it was made: other tables, other plain views,
 * or columns of other types.
 *
 * @param successors the ids of the tables that it is to read, by those of the sources that they replace
 * @param redefined the plain views that it reads and that give other rows now
 * @param proposed by id, sources as a change would leave them
 */
public record Rebinding(
        View view,
        Map<String, String> successors,
        Map<TableName, PlainViewDefinition> redefined,
        Map<String, PinnedTable> proposed) {
    public static Rebinding of(View view) {
        StoredTable stored = view.table().stored();
        Rebinding found =
                new Rebinding(view, stored.metastore().dependencies().successors(stored.id()), Map.of(), Map.of());
        for (InlinedView inlined : view.definition().inlined()) {
            found = PlainView.find(stored.metastore(), inlined.name())
                    .map(found::with)
                    .orElse(found);
        }
        return found;
    }

    /** Whether the view must be made anew to have what its query gives. */
    public boolean isDue() {
        return !successors.isEmpty()
                || !redefined.isEmpty()
                || view.definition().sources().stream()
                        .anyMatch(source ->
                                source.isRetypedIn(table(source.tableId()).definition()))
                || view.hasOutdatedStates();
    }

    /** As it would be once a source was at this version. */
    public Rebinding over(PinnedTable source) {
        return new Rebinding(view, successors, redefined, Map.of(source.stored().id(), source));
    }

    /** As it would be once a plain view had this definition. */
    public Rebinding with(PlainView plain) {
        Map<TableName, PlainViewDefinition> changed = new HashMap<>(redefined);
        changed.remove(plain.name());
        if (view.definition().inlined().stream()
                .anyMatch(inlined -> inlined.name().equals(plain.name())
                        && !inlined.definition().givesSameRowsAs(plain.definition()))) {
            changed.put(plain.name(), plain.definition());
        }
        return new Rebinding(view, successors, changed, proposed);
    }

    /** As it would be once tables had given way to others, by their ids. */
    public Rebinding after(Map<String, String> changes) {
        Map<String, String> next = new HashMap<>();
        for (String source : view.definition().sourceIds()) {
            String current = successors.getOrDefault(source, source);
            next.put(source, changes.getOrDefault(current, current));
            next.remove(source, source);
        }
        return new Rebinding(view, next, redefined, proposed);
    }

    /** The view over what its names mean now. Throws if its query does not fit that. */
    public ViewDraft draft() {
        return ViewSettings.applying(
                view.definition().settings(),
                session -> ViewDraft.of(
                        view.name(), view.definition().query(), ViewDraft.Options.of(view), new Current()));
    }

    private PinnedTable table(String id) {
        return Objects.requireNonNullElseGet(proposed.get(id), () -> warehouse().pin(id));
    }

    private Warehouse warehouse() {
        return view.table().stored().warehouse();
    }

    /** A name in a plain view that has changed is looked up afresh. The others follow what they were bound to. */
    private final class Current implements ViewDraft.Sources {
        @Override
        public Optional<InlinedView> view(List<String> spelling) {
            Optional<InlinedView> known = view.definition().inlined().stream()
                    .filter(inlined -> inlined.spelling().equals(spelling))
                    .findFirst();
            if (known.isPresent() && !isFresh(spelling)) {
                return known.map(inlined ->
                        current(spelling, inlined.catalog(), new PlainView(inlined.name(), inlined.definition())));
            }
            return boundBefore(spelling).isPresent()
                    ? Optional.empty()
                    : PlainView.find(warehouse().metastore(), nameOf(spelling))
                            .map(found -> current(spelling, spelling.get(0), found));
        }

        @Override
        public ViewDraft.Found find(List<String> spelling) {
            return boundBefore(spelling)
                    .map(this::following)
                    .orElseGet(() -> ViewDraft.Found.of(spelling.get(0), newSource(spelling)));
        }

        private InlinedView current(List<String> spelling, String catalog, PlainView plain) {
            return new InlinedView(
                    spelling, catalog, plain.name(), redefined.getOrDefault(plain.name(), plain.definition()));
        }

        private Optional<ViewSource> boundBefore(List<String> spelling) {
            return view.definition().sources().stream()
                    .filter(source -> source.spelling().equals(spelling) && !isFresh(spelling))
                    .findFirst();
        }

        private boolean isFresh(List<String> spelling) {
            return redefined.values().stream()
                    .flatMap(plain -> plain.tables().stream())
                    .anyMatch(table -> table.fullName(spelling.get(0)).equals(spelling));
        }

        /** The query keeps its names for the columns, which are matched by the names that they have now. */
        private ViewDraft.Found following(ViewSource source) {
            PinnedTable old = table(source.tableId());
            PinnedTable next = table(successors.getOrDefault(source.tableId(), source.tableId()));
            List<TableColumn> columns = new ArrayList<>();
            for (TableColumn column : source.columns()) {
                String name = ViewDefinition.visibleColumns(old.definition()).stream()
                        .filter(now -> now.physicalName().equals(column.physicalName()))
                        .findFirst()
                        .orElse(column)
                        .name();
                Optional<TableColumn> match = ViewDefinition.visibleColumns(next.definition()).stream()
                        .filter(candidate -> Names.key(candidate.name()).equals(Names.key(name)))
                        .findFirst();
                if (match.isEmpty() && source.used().contains(column.physicalName())) {
                    throw ErrorCode.NEEDED_BY_VIEW.error(
                            "It needs the column " + name + ", which " + next.name() + " lacks.");
                }
                match.ifPresent(found -> columns.add(new TableColumn(
                        new StructField(
                                column.name(),
                                found.type(),
                                found.nullable(),
                                found.field().metadata()),
                        found.physicalName())));
            }
            if (next.definition().isLink()) {
                throw notInternal(source.spelling());
            }
            return new ViewDraft.Found(next, source.fullName(), columns);
        }

        private TableName nameOf(List<String> fullName) {
            if (fullName.size() != 4
                    || view.definition().inlined().stream()
                            .noneMatch(plain -> plain.catalog().equals(fullName.get(0)))) {
                throw notInternal(fullName);
            }
            return new TableName(fullName.get(1), fullName.get(2), fullName.get(3));
        }

        /** The view's readers need no role where its sources are, so only its own statement may give it those of another project. */
        private PinnedTable newSource(List<String> fullName) {
            TableName name = nameOf(fullName);
            if (Stream.concat(
                            Stream.of(view.name()),
                            view.newestSources().values().stream().map(PinnedTable::name))
                    .noneMatch(known ->
                            Namespace.ofProject(known.project()).equals(Namespace.ofProject(name.project())))) {
                throw ErrorCode.NEEDED_BY_VIEW.error(
                        "It would show its readers rows of the project " + name.project() + ", as it has not so far.");
            }
            return warehouse()
                    .metastore()
                    .tables()
                    .find(name)
                    .map(table -> warehouse().pin(table.descriptor().id()))
                    .filter(table -> !table.definition().isLink())
                    .orElseThrow(() -> notInternal(fullName));
        }

        private KilnException notInternal(List<String> name) {
            return ErrorCode.NEEDED_BY_VIEW.error("It would read " + String.join(".", name)
                    + ", which is no internal table whose changes can be followed.");
        }
    }
}

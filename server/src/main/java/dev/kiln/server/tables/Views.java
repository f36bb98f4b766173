package dev.kiln.server.tables;

import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.PlainViewRecord;
import dev.kiln.metadata.store.TableRecord;
import dev.kiln.server.session.Backend;
import dev.kiln.table.derived.InlinedView;
import dev.kiln.table.derived.PlainViewDefinition;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Warehouse;
import dev.kiln.views.definition.View;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Views with what they read, and materialized ones with their freshness. */
public final class Views {
    public record Source(String project, String database, String table, TableKind kind) {}

    public record LastRefresh(String mode, @Nullable String reason, long rowsRead, Instant at) {}

    /** A view that cannot be read is not fresh, and has its error and no definition. */
    public record Status(
            String project,
            String database,
            String table,
            boolean fresh,
            @Nullable Instant staleSince,
            @Nullable String lastError,
            boolean rebuilding,
            @Nullable String refresh,
            @Nullable String query,
            List<Source> sources,
            List<LineageNode> reads,
            @Nullable LastRefresh lastRefresh) {}

    /** One that cannot be read has no query. */
    public record Plain(
            String project,
            String database,
            String table,
            @Nullable String query,
            List<LineageNode> reads) {}

    private final Warehouse warehouse;

    public Views(Backend backend) {
        this.warehouse = backend.catalog().warehouse();
    }

    /** The views of some projects, by name, each with those of its sources that are in a project that may be read. */
    public List<Status> list(Predicate<String> projects, Predicate<String> readable) {
        return warehouse.metastore().dependencies().views().stream()
                .flatMap(id -> warehouse.metastore().tables().findById(id).stream())
                .map(TableRecord::descriptor)
                .filter(view -> projects.test(view.tableName().project()))
                .sorted(Comparator.comparing(view -> Names.key(view.tableName().toString())))
                .map(view -> status(view, readable))
                .toList();
    }

    /** As {@link #list}, for the views that store no rows. */
    public List<Plain> listPlain(Predicate<String> projects, Predicate<String> readable) {
        return warehouse.metastore().plainViews().all().stream()
                .filter(view -> projects.test(view.name().project()))
                .map(view -> plain(view, readable))
                .toList();
    }

    private Plain plain(PlainViewRecord view, Predicate<String> readable) {
        TableName name = view.name();
        try {
            PlainViewDefinition definition = PlainViewDefinition.of(view);
            return new Plain(
                    name.project(),
                    name.database(),
                    name.table(),
                    definition.query(),
                    definition.tables().stream()
                            .flatMap(table -> table.internal().stream())
                            .filter(table -> readable.test(table.project()))
                            .distinct()
                            .flatMap(table -> LineageNode.named(warehouse.metastore(), table).stream())
                            .toList());
        } catch (KilnException e) {
            return new Plain(name.project(), name.database(), name.table(), null, List.of());
        }
    }

    /** Leaves out what it reads only through plain views. */
    private Stream<LineageNode> namedBy(View view) {
        List<InlinedView> inlined = view.definition().inlined();
        Set<List<String>> within = inlined.stream()
                .flatMap(plain -> plain.definition().tables().stream().map(table -> table.fullName(plain.catalog())))
                .collect(Collectors.toSet());
        return Stream.concat(
                inlined.stream()
                        .filter(plain -> !within.contains(plain.spelling()))
                        .map(plain -> LineageNode.of(plain.name(), LineageNode.Kind.PLAIN_VIEW)),
                view.definition().sources().stream()
                        .filter(source -> !within.contains(source.spelling()))
                        .map(source -> warehouse.pin(source.tableId()))
                        .map(table -> LineageNode.of(
                                table.name(),
                                LineageNode.kindOf(table.definition().properties()))));
    }

    private Status status(TableDescriptor descriptor, Predicate<String> readable) {
        TableName name = descriptor.tableName();
        boolean rebuilding = warehouse.metastore().shadows().exists(descriptor.id());
        try {
            View view = View.of(warehouse.pin(descriptor.id())).orElseThrow();
            Optional<Instant> staleSince = view.staleSince();
            return new Status(
                    name.project(),
                    name.database(),
                    name.table(),
                    staleSince.isEmpty(),
                    staleSince.orElse(null),
                    warehouse
                            .metastore()
                            .dependencies()
                            .failureOf(descriptor.id())
                            .map(failure -> failure.message())
                            .orElse(null),
                    rebuilding,
                    view.definition().refresh().toString(),
                    view.definition().query(),
                    view.newestSources().values().stream()
                            .filter(source -> readable.test(source.name().project()))
                            .map(Views::source)
                            .toList(),
                    namedBy(view)
                            .filter(node -> readable.test(node.project()))
                            .distinct()
                            .toList(),
                    view.state()
                            .map(ViewState::lastRefresh)
                            .map(last ->
                                    new LastRefresh(last.mode().toString(), last.reason(), last.rowsRead(), last.at()))
                            .orElse(null));
        } catch (KilnException e) {
            return new Status(
                    name.project(),
                    name.database(),
                    name.table(),
                    false,
                    null,
                    e.getMessage(),
                    rebuilding,
                    null,
                    null,
                    List.of(),
                    List.of(),
                    null);
        }
    }

    private static Source source(PinnedTable table) {
        TableName name = table.name();
        return new Source(
                name.project(),
                name.database(),
                name.table(),
                TableKind.of(table.definition().properties()));
    }
}

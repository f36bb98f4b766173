package dev.kiln.server.api;

import dev.kiln.metadata.Role;
import dev.kiln.metadata.TableName;
import dev.kiln.server.access.Caller;
import dev.kiln.server.http.Access;
import dev.kiln.server.http.Call;
import dev.kiln.server.http.JsonValue;
import dev.kiln.server.http.Routes;
import dev.kiln.server.session.Backend;
import dev.kiln.server.tables.NewTable;
import dev.kiln.server.tables.Page;
import dev.kiln.server.tables.Partition;
import dev.kiln.server.tables.Projects;
import dev.kiln.server.tables.TableDetail;
import dev.kiln.server.tables.TableKind;
import dev.kiln.server.tables.TableList;
import dev.kiln.server.tables.TableOperations;
import dev.kiln.server.tables.Views;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.log.CommitSummary;
import dev.kiln.table.log.Snapshot;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.jspecify.annotations.Nullable;

/** Tables and views. */
final class TableRoutes {
    record PartitionPage(@Nullable String field, List<Partition> items, long total) {}

    record HistoryEntry(
            long version,
            Instant committedAt,
            String operation,
            Map<String, String> parameters,
            long rowsAdded,
            long rowsRemoved,
            int partsAdded,
            int partsRemoved) {}

    private final Backend backend;

    TableRoutes(Backend backend) {
        this.backend = backend;
    }

    void addTo(Routes routes) {
        Access reader = Requests.inQuery(Role.READER);
        Access manager = Requests.inQuery(Role.MANAGER);
        routes.get("/tables", Access.USER, this::list);
        routes.post("/tables", Requests.inBody(Role.MANAGER), this::create);
        routes.get("/table", reader, call -> call.reply(TableDetail.of(backend, Requests.table(call))));
        routes.patch("/table", manager, this::change);
        routes.delete("/table", manager, call -> {
            operations(call).drop(Requests.table(call));
            call.replyNothing();
        });
        routes.post(
                "/table/truncate", manager, call -> call.reply(operations(call).truncate(Requests.table(call))));
        routes.get("/table/partitions", reader, this::partitions);
        routes.post(
                "/table/drop-partitions",
                manager,
                call -> call.reply(operations(call)
                        .dropPartitions(
                                Requests.table(call),
                                Requests.partitions(
                                        call.body().only("partitions").field("partitions")))));
        routes.get("/table/history", reader, this::history);
        routes.get("/views", Access.USER, this::views);
    }

    private void list(Call call) {
        TableList.Filter filter = new TableList.Filter(
                call.optionalParameter(Requests.PROJECT),
                call.optionalParameter("database"),
                call.optionalParameter("search"),
                call.choiceParameter("kind", TableKind.class));
        call.reply(new TableList(backend).find(call.caller(), filter, Requests.window(call)));
    }

    private void create(Call call) throws NoSuchNamespaceException {
        NewTable table = TableBodies.newTable(call.body());
        operations(call).create(table);
        call.reply(201, TableDetail.of(backend, table.name()));
    }

    private void change(Call call) {
        TableName name = Requests.table(call);
        JsonValue body = call.body().only("comment", "column_comments", "properties", "schedules");
        operations(call)
                .alter(
                        name,
                        TableBodies.properties(body),
                        body.optional("column_comments")
                                .map(JsonValue::textsByName)
                                .orElse(Map.of()));
        call.reply(TableDetail.of(backend, name));
    }

    private void partitions(Call call) {
        Snapshot snapshot = backend.pin(Requests.table(call)).snapshot();
        Page<Partition> page = Requests.window(call).of(Partition.of(snapshot, backend.zone()));
        call.reply(new PartitionPage(
                snapshot.definition().partitioning().stream()
                        .findFirst()
                        .map(PartitionField::name)
                        .orElse(null),
                page.items(),
                page.total()));
    }

    private void history(Call call) {
        List<CommitSummary> newestFirst = backend.pin(Requests.table(call)).stored().history().stream()
                .sorted(Comparator.comparingLong(CommitSummary::version).reversed())
                .toList();
        call.reply(Requests.window(call)
                .of(newestFirst)
                .map(commit -> new HistoryEntry(
                        commit.version(),
                        Instant.ofEpochMilli(commit.committedAt()),
                        commit.operation(),
                        commit.parameters(),
                        commit.rowsAdded(),
                        commit.rowsRemoved(),
                        commit.partsAdded(),
                        commit.partsRemoved())));
    }

    private void views(Call call) {
        Caller caller = call.caller();
        Predicate<String> wanted = call.optionalParameter(Requests.PROJECT)
                .<Predicate<String>>map(project -> {
                    caller.require(Role.READER, project);
                    return new Projects(backend).require(project)::equals;
                })
                .orElse(caller::mayRead);
        Views views = new Views(backend);
        call.reply(Map.of(
                "items", views.list(wanted, caller::mayRead), "plain_views", views.listPlain(wanted, caller::mayRead)));
    }

    private TableOperations operations(Call call) {
        return new TableOperations(backend, call.spark(), call.caller());
    }
}

package dev.kiln.it.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Sends what dbt-spark 1.11 sends for each of its materializations, and decides between its branches from the server's answers as the
 * adapter does.
 */
class DbtTest extends EndpointFixture {
    private static final String HEADER = "/* {\"app\": \"dbt\", \"node_id\": \"model.shop.x\"} */\n";
    private static final String MODEL = "select id, status, day, updated_at from raw.orders";

    private Connection connection;
    private String schema;

    /** A manager's schemas are databases of their project, and a global admin's are projects. */
    @ParameterizedTest
    @ValueSource(strings = {"manager", "root"})
    void everyMaterializationRunsTwice(String user) throws SQLException {
        schema = project + "_marts";
        sql(
                "CREATE NAMESPACE " + project + ".raw",
                "CREATE TABLE raw.orders AS SELECT id, 'new' AS status, date'2025-01-01' + int(id) AS day,"
                        + " timestamp'2025-01-01' AS updated_at FROM range(2)");
        connection = connect(url(false, project), userName(user), PASSWORD);
        run();
        sql(
                "UPDATE raw.orders SET status = 'sent', updated_at = timestamp'2025-02-01' WHERE id = 1",
                "DELETE FROM raw.orders WHERE id = 0");
        sql("INSERT INTO raw.orders VALUES (2, 'new', date'2025-01-03', timestamp'2025-02-01')");
        run();
        List<String> now = List.of("1|sent", "2|new");
        Map.of(
                        "a_view",
                        now,
                        "a_table",
                        now,
                        "a_delta_table",
                        now,
                        "appended",
                        List.of("0|new", "1|new", "1|sent", "2|new"),
                        "merged",
                        List.of("0|new", "1|sent", "2|new"),
                        "overwritten",
                        List.of("0|new", "1|sent", "2|new"))
                .forEach((model, expected) -> assertThat(send("select id, status from " + schema + "." + model))
                        .as(model)
                        .containsExactlyInAnyOrderElementsOf(expected));
        assertThat(send("select id, status, dbt_valid_to is null from " + schema + ".history"))
                .containsExactlyInAnyOrder("0|new|true", "1|new|false", "1|sent|true", "2|new|true");
        assertThat(relations()).hasSize(7);
        send("drop schema if exists " + schema + " cascade");
        assertThat(send("show databases")).doesNotContain(schema);
    }

    private void run() {
        if (!send("show databases").contains(schema)) {
            send("create schema if not exists " + schema);
        }
        Map<String, String> relations = relations();
        send("create or replace view " + schema
                + ".a_view (`id` comment 'the key', `status`, `day`, `updated_at`) comment 'It\\'s a view' as "
                + MODEL);
        table("a_table", "", relations);
        table("a_delta_table", "using delta", relations);
        incremental(
                "appended",
                "",
                relations,
                (source, columns) -> "insert into table " + schema + ".appended select " + columns + " from " + source);
        incremental(
                "merged",
                "using delta",
                relations,
                (source, columns) -> "merge into " + schema + ".merged as DBT_INTERNAL_DEST using " + source
                        + " as DBT_INTERNAL_SOURCE on DBT_INTERNAL_SOURCE.id = DBT_INTERNAL_DEST.id when matched then update set * when not matched then insert *");
        send("set spark.sql.sources.partitionOverwriteMode = DYNAMIC");
        incremental(
                "overwritten",
                "using parquet partitioned by (day)",
                relations,
                (source, columns) -> "insert overwrite table " + schema + ".overwritten partition (day) select "
                        + columns + " from " + source);
        snapshot(relations);
    }

    /** The information of each, by its name. The adapter finds a relation only under the schema that it asked for. */
    private Map<String, String> relations() {
        return send("show table extended in " + schema + " like '*'").stream()
                .map(row -> row.split("\\|", 4))
                .filter(row -> row[0].equals(schema))
                .collect(Collectors.toMap(row -> row[1], row -> row[3]));
    }

    private void table(String name, String format, Map<String, String> relations) {
        if (!(isDelta(format) && relations.getOrDefault(name, "").contains("Provider: delta"))) {
            send("drop table if exists " + schema + "." + name);
        }
        create(name, format, MODEL);
        if (isDelta(format)) {
            send("alter table " + schema + "." + name + " change column id comment 'the key';");
        }
    }

    private void incremental(
            String name, String format, Map<String, String> relations, BinaryOperator<String> strategy) {
        if (!relations.containsKey(name)) {
            create(name, format, MODEL);
            return;
        }
        assertThat(relations.get(name)).doesNotContain("Type: VIEW");
        send("create or replace temporary view " + name + "__dbt_tmp as " + MODEL);
        assertThat(columnsOf(name + "__dbt_tmp")).isEqualTo(columnsOf(schema + "." + name));
        send(strategy.apply(name + "__dbt_tmp", columnsOf(schema + "." + name)));
    }

    private void snapshot(Map<String, String> relations) {
        String target = schema + ".history";
        String id =
                "md5(coalesce(cast(id as string ), '') || '|' || coalesce(cast(updated_at as string ), '')) as dbt_scd_id";
        String times = "updated_at as dbt_updated_at, updated_at as dbt_valid_from";
        if (!relations.containsKey("history")) {
            create(
                    "history",
                    "using delta",
                    "select *, " + id + ", " + times
                            + ", coalesce(nullif(updated_at, updated_at), null) as dbt_valid_to from (" + MODEL
                            + ") sbq");
            return;
        }
        assertThat(relations.get("history")).contains("Provider: delta");
        send("""
                create or replace view %1$s__dbt_tmp as
                with snapshot_query as (%2$s),
                snapshotted_data as (select *, id as dbt_unique_key from %1$s where dbt_valid_to is null),
                insertions_source_data as (
                    select *, id as dbt_unique_key, %4$s, coalesce(nullif(updated_at, updated_at), null) as dbt_valid_to, %3$s from snapshot_query),
                updates_source_data as (select *, id as dbt_unique_key, %4$s, updated_at as dbt_valid_to from snapshot_query),
                insertions as (
                    select 'insert' as dbt_change_type, source_data.* from insertions_source_data as source_data
                    left outer join snapshotted_data on snapshotted_data.dbt_unique_key = source_data.dbt_unique_key
                    where snapshotted_data.dbt_unique_key is null
                        or (snapshotted_data.dbt_unique_key is not null and (snapshotted_data.dbt_valid_from < source_data.updated_at))),
                updates as (
                    select 'update' as dbt_change_type, source_data.*, snapshotted_data.dbt_scd_id from updates_source_data as source_data
                    join snapshotted_data on snapshotted_data.dbt_unique_key = source_data.dbt_unique_key
                    where (snapshotted_data.dbt_valid_from < source_data.updated_at))
                select * from insertions union all select * from updates""".formatted(target, MODEL, id, times));
        assertThat(columnsOf(target + "__dbt_tmp")).contains("`dbt_scd_id`");
        send("""
                merge into %1$s as DBT_INTERNAL_DEST using %1$s__dbt_tmp as DBT_INTERNAL_SOURCE
                on DBT_INTERNAL_SOURCE.dbt_scd_id = DBT_INTERNAL_DEST.dbt_scd_id
                when matched and DBT_INTERNAL_DEST.dbt_valid_to is null and DBT_INTERNAL_SOURCE.dbt_change_type in ('update', 'delete')
                    then update set dbt_valid_to = DBT_INTERNAL_SOURCE.dbt_valid_to
                when not matched and DBT_INTERNAL_SOURCE.dbt_change_type = 'insert' then insert *;""".formatted(target));
        send("drop view if exists " + target + "__dbt_tmp");
    }

    private void create(String name, String format, String query) {
        send((isDelta(format) ? "create or replace table " : "create table ") + schema + "." + name + " " + format
                + " comment 'A model' as " + query);
    }

    private String columnsOf(String relation) {
        return send("describe extended " + relation).stream()
                .takeWhile(row -> !row.startsWith("|") && !row.startsWith("#"))
                .map(row -> "`" + row.substring(0, row.indexOf('|')) + "`")
                .collect(Collectors.joining(", "));
    }

    private static boolean isDelta(String format) {
        return format.contains("delta");
    }

    private List<String> send(String sql) {
        try {
            return HiveJdbc.rows(connection, HEADER + sql);
        } catch (SQLException e) {
            throw new AssertionError(sql, e);
        }
    }
}

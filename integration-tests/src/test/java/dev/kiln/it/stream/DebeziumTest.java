package dev.kiln.it.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.embeddedkafka.KafkaBroker;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DebeziumTest extends KafkaLoads {
    private static final String UNAVAILABLE = "__debezium_unavailable_value";
    private static final String UNAVAILABLE_BYTES = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";

    @Test
    void eachKeyEndsAsItsLastEventLeavesIt() throws Exception {
        mirror(2, "id int NOT NULL, name string NOT NULL, _offset bigint");
        send(0, "{'id':1}", event("r", null, "{'id':1,'name':'a'}"));
        send(0, "{'id':2}", event("r", null, "{'id':2,'name':'b'}"));
        send(1, "{'id':3}", event("c", null, "{'id':3,'name':'c'}"));
        send(1, "{'id':4}", event("c", null, "{'id':4,'name':'d'}"));
        send(0, "{'id':1}", event("u", null, "{'id':1,'name':'e'}"));
        assertThat(load("")).isEqualTo("loaded|4|0");

        send(0, "{'id':2}", event("d", "{'id':2,'name':''}", null));
        send(0, "{'id':2}", null);
        send(1, "{'id':3}", null);
        send(1, "{'id':4}", event("d", "{'id':4,'name':''}", null));
        send(1, "{'id':4}", event("c", null, "{'id':4,'name':'f'}"));
        sql(LOAD);
        assertThat(rows("SELECT * FROM t ORDER BY id")).containsExactly("1|e|2", "4|f|4");

        send(0, null, event("u", "{'id':1,'name':'e'}", "{'id':5,'name':'e'}"));
        send(1, null, event("d", "{'id':4,'name':'f'}", null));
        sql(LOAD);
        assertThat(rows("SELECT id, name FROM t")).containsExactly("5|e");
        assertThat(load("full => true")).isEqualTo("loaded|1|0");
        assertThat(rows("SELECT id, name FROM t")).containsExactly("5|e");

        send(0, null, event("t", null, null));
        assertRefused(LOAD, "truncates", "one partition", "partition 0, offset 6");
    }

    @Test
    void aSchemaSaysHowValuesAreEncoded() throws Exception {
        mirror(
                1,
                "id date NOT NULL, ms timestamp_ntz, us timestamp_ntz, ns timestamp_ntz, raw bigint, zoned timestamp,"
                        + " noon string, price decimal(9, 4), wide decimal(20, 5), bytes binary, days array<date>");
        String day = "'type':'int32','name':'io.debezium.time.Date'";
        String fields = "{" + day + ",'field':'id'},"
                + Stream.of(
                                "ms org.apache.kafka.connect.data.Timestamp",
                                "us io.debezium.time.MicroTimestamp",
                                "ns io.debezium.time.NanoTimestamp",
                                "raw io.debezium.time.Timestamp",
                                "zoned io.debezium.time.ZonedTimestamp",
                                "noon io.debezium.time.MicroTime",
                                "wide io.debezium.data.VariableScaleDecimal")
                        .map(field -> "{'field':'%s','name':'%s'},".formatted((Object[]) field.split(" ")))
                        .collect(Collectors.joining())
                + "{'field':'price','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}},"
                + "{'field':'days','type':'array','items':{" + day + "}}";
        String schema =
                "{'type':'struct','fields':[{'field':'before','fields':[%1$s]},{'field':'after','fields':[%1$s]}]}"
                        .formatted(fields);
        String key = described("{'fields':[{" + day + ",'field':'id'}]}", "{'id':-1}");
        send(0, key, described(schema, event("c", null, """
                {'id':-1,'ms':-1,'us':1529507596945104,'ns':1000,'raw':17,'zoned':'2018-06-20T13:13:16.945104Z',
                 'noon':43200500000,'price':'z8c=','wide':{'scale':3,'value':'MDk='},'bytes':'AP8=','days':[1,null]}""")));
        sql(LOAD);

        assertThat(row("SELECT string(id), string(ms), string(us), string(ns), raw, unix_micros(zoned), noon, price,"
                        + " wide, bytes, string(days) FROM t"))
                .isEqualTo("1969-12-31|1969-12-31 23:59:59.999|2018-06-20 15:13:16.945104|1970-01-01 00:00:00.000001|17"
                        + "|1529500396945104|12:00:00.5|-123.4500|12.34500|00ff|[1970-01-02, null]");

        send(0, key, null);
        sql(LOAD);
        assertThat(rows("SELECT * FROM t")).isEmpty();

        send(0, key, described(schema, event("c", null, "{'id':-1,'ns':1001}")));
        assertRefused(LOAD, "00:00:00.000001001", "ns");
    }

    @Test
    void withoutASchemaNothingIsGuessed() throws Exception {
        mirror(1, "id int NOT NULL, day date, made timestamp_ntz, seen timestamp_ntz, price decimal(9, 2)");
        send(0, "{'id':1}", event("c", null, "{'id':1,'day':1,'made':1000,'seen':1000,'price':'MDk='}"));

        assertRefused(LOAD, "unit of its field made", "source.timestampUnit");
        sql(
                "ALTER TABLE t SET TBLPROPERTIES (source.timestampUnit = 'micros', 'source.timestampUnit.made' = 'millis')");
        assertRefused(LOAD, "'MDk='", "source.decimalHandling");
        sql("ALTER TABLE t SET TBLPROPERTIES (source.decimalHandling = 'precise')", LOAD);
        assertThat(row("SELECT string(day), string(made), string(seen), price FROM t"))
                .isEqualTo("1970-01-02|1970-01-01 00:00:01|1970-01-01 00:00:00.001|123.45");

        send(0, "{'id':1}", event("u", null, "{'id':1,'price':'1234'}"));
        sql("ALTER TABLE t SET TBLPROPERTIES (source.decimalHandling = 'string')", LOAD);
        assertThat(row("SELECT price FROM t")).isEqualTo("1234.00");
    }

    @Test
    void anUnavailableValueIsThatOfTheEarlierRow() throws Exception {
        mirror(1, "id int NOT NULL, n int, body string NOT NULL, bytes binary, tags array<string>");
        String rest = "'body':'%1$s','bytes':'%2$s','tags':['%1$s'],'other':'%1$s'}"
                .formatted(UNAVAILABLE, UNAVAILABLE_BYTES);
        send(0, "{'id':1}", event("c", null, "{'id':1,'n':0,'body':'a','bytes':'AQ==','tags':['x'],'other':''}"));
        send(0, "{'id':1}", event("u", null, "{'id':1,'n':1," + rest));
        sql(LOAD);
        assertThat(row("SELECT * FROM t")).isEqualTo("1|1|a|01|[x]");

        send(0, "{'id':1}", event("u", null, "{'id':1,'n':2," + rest.replace("['" + UNAVAILABLE + "']", "null")));
        send(0, "{'id':1}", event("u", null, "{'id':1,'n':3," + rest));
        sql(LOAD);
        assertThat(row("SELECT * FROM t")).isEqualTo("1|3|a|01|NULL");

        send(0, "{'id':2}", event("u", null, "{'id':2,'n':0," + rest));
        assertRefused(LOAD, "leaves out a large value", "offset 4");
        send(0, "{'id':3}", event("c", null, "{'id':3,'n':0," + rest));
        sql("ALTER TABLE t SET TBLPROPERTIES (onError = 'quarantine')");
        assertThat(load("")).isEqualTo("loaded|0|2");
        assertThat(rows("SELECT raw FROM `t$rejects`")).allMatch(raw -> raw.contains("\"op\""));
        assertThat(row("SELECT id FROM t")).isEqualTo("1");
    }

    @Test
    void truncationsAndNewFieldsAreFollowed() throws Exception {
        mirror(1, "id int NOT NULL");
        send(0, "{'id':1}", event("c", null, "{'id':1}"));
        sql(LOAD);
        send(0, "{'id':2}", event("c", null, "{'id':2}"));
        send(0, null, event("t", null, null));
        send(0, "{'id':3}", event("c", null, "{'id':3,'name':'c'}"));

        assertRefused(LOAD, "gained fields", "name");
        sql("ALTER TABLE t SET TBLPROPERTIES (onSchemaChange = 'add')", LOAD);
        assertThat(rows("SELECT * FROM t")).containsExactly("3|c");
    }

    @Test
    void whatIsNoEventOfTheTableIsBad() throws Exception {
        mirror(1, "id int NOT NULL");
        sql("ALTER TABLE t SET TBLPROPERTIES (onError = 'quarantine')");
        send(0, "{'id':1}", "oops");
        send(0, "{'id':1}", "{'id':1}");
        send(0, "{'code':1}", event("c", null, "{'id':1,'code':1}"));
        send(0, null, null);
        send(0, null, event("d", null, null));
        sql(LOAD);

        assertThat(String.join("\n", rows("SELECT error FROM `t$rejects` ORDER BY position")))
                .containsSubsequence("not JSON", "flattens", "its key is code", "tombstone", "neither its key");
        assertRefused("ALTER TABLE t SET TBLPROPERTIES (sourceQuery = 'SELECT * FROM source')", "sourceQuery");
        sql("CREATE TABLE u (id int) TBLPROPERTIES (" + properties() + ")");
        assertRefused("CALL system.load(table => 'u')", "no uniqueKey");
    }

    @Test
    void aBadMessageTakesItsKeysRowWithIt() throws Exception {
        mirror(1, "id int NOT NULL, n int NOT NULL, day timestamp_ntz, body string");
        sql("ALTER TABLE t SET TBLPROPERTIES (onError = 'quarantine')");
        for (int id = 1; id <= 8; id++) {
            send(0, "{'id':" + id + "}", event("c", null, "{'id':" + id + ",'n':0,'body':'old'}"));
        }
        sql(LOAD);
        send(0, "{'id':1}", event("u", null, "{'id':1,'n':null}"));
        assertThat(load("")).isEqualTo("loaded|0|1");

        send(0, "{'id':2}", "oops");
        send(0, "{'id':3}", event("u", null, "{'id':3,'n':1}"));
        send(0, "{'id':3}", event("u", null, "{'id':3,'n':'x'}"));
        send(0, null, event("u", "{'id':4}", "{'id':9,'n':1,'day':1000}"));
        send(0, "{'id':5}", event("u", null, "{'id':5,'n':'x'}"));
        send(0, "{'id':5}", event("u", null, "{'id':5,'n':5}"));
        send(0, "{'id':6}", event("u", null, "{'id':6,'n':'x','body':'new'}"));
        send(0, "{'id':6}", event("u", null, "{'id':6,'n':6,'body':'" + UNAVAILABLE + "'}"));
        send(0, "{'id':7}", event("u", null, "{'id':7,'n':7,'body':'" + UNAVAILABLE + "'}"));
        send(0, "{'id':'x'}", event("c", null, "{'id':'x','n':0}"));
        sql(LOAD);

        List<String> left = List.of("5|5|NULL", "7|7|old", "8|0|old");
        assertThat(rows("SELECT id, n, body FROM t ORDER BY id")).isEqualTo(left);
        assertThat(row("SELECT count(*) FROM `t$rejects`")).isEqualTo("8");
        load("full => true");
        assertThat(rows("SELECT id, n, body FROM t ORDER BY id")).isEqualTo(left);
    }

    private void mirror(int partitions, String columns) throws Exception {
        kafka.create(database, partitions);
        sql("CREATE TABLE t (" + columns + ") TBLPROPERTIES (uniqueKey = 'id', " + properties() + ")");
    }

    private String properties() {
        return kafka.properties(database).replace("'json'", "'debezium'");
    }

    private void send(int partition, String key, String value) throws Exception {
        kafka.send(KafkaBroker.message(database, partition, key, value));
    }

    private static String event(String operation, String before, String after) {
        return "{'before':%s,'after':%s,'source':{'connector':'postgresql'},'op':'%s','ts_ms':1,'transaction':null}"
                .formatted(before, after, operation);
    }

    private static String described(String schema, String payload) {
        return "{'schema':" + schema + ",'payload':" + payload + "}";
    }
}

package dev.kiln.it.storage;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.bridge.scan.Slice;
import dev.kiln.engine.Cancellation;
import dev.kiln.engine.FileTrees;
import dev.kiln.engine.part.MountedParts;
import dev.kiln.engine.part.PartFiles;
import dev.kiln.engine.sql.Sql;
import dev.kiln.it.KilnSpark;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Part;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.store.PinnedTable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GlutenFormatTest extends KilnSpark {
    private static final String KEYS =
            " TBLPROPERTIES (orderByKey = 'p, ID, s', primaryKey = 'p, id', lowCardKey = 's',"
                    + " minmaxIndexKey = 'id', bloomfilterIndexKey = 's', setIndexKey = 'id, s')";

    @Test
    void theLogDeclaresWhatGlutenLooksFor() throws IOException {
        sql("CREATE TABLE t (id int NOT NULL, s string, p string, `a b` date) PARTITIONED BY (p, days(`a b`))"
                + " CLUSTERED BY (id) INTO 4 BUCKETS" + KEYS);
        JsonNode metaData = actions(0, "metaData").get(0);
        Map<String, String> configuration = Json.strings(metaData.get("configuration"));

        assertThat(configuration.remove("kiln.definition")).startsWith("{\"formatVersion\":1,");
        assertThat(configuration)
                .isEqualTo(pairs("engine=mergetree;storage_policy=default;metadata_path=_delta_log;sampling_key=;"
                        + "is_distribute=true;orderByKey=id,s;primaryKey=id;lowCardKey=s;minmaxIndexKey=id;"
                        + "bloomfilterIndexKey=s;setIndexKey=id,s;numBuckets=4;bucketColumnNames=id;"
                        + "delta.enableExpiredLogCleanup=false"));
        assertThat(metaData.get("partitionColumns")).hasToString("[\"p\"]");
        assertThat(metaData.at("/format/provider").asText()).isEqualTo("parquet");
        assertThat(Json.parse(metaData.get("schemaString").asText()).findValuesAsText("name"))
                .containsExactly("id", "s", "p", "col_4");
        assertThat(actions(0, "protocol").get(0))
                .hasToString("{\"minReaderVersion\":3,\"minWriterVersion\":7,\"writerFeatures\":"
                        + "[\"materializePartitionColumns\",\"domainMetadata\",\"invariants\",\"kilnManaged\","
                        + "\"vacuumProtocolCheck\"],\"readerFeatures\":[\"vacuumProtocolCheck\"]}");

        sql("REPLACE TABLE t (id int)");
        JsonNode replaced = actions(1, "metaData").get(0);
        assertThat(replaced.get("createdTime").asLong())
                .isGreaterThan(metaData.get("createdTime").asLong());
        assertThat(replaced.get("configuration").has("orderByKey")).isFalse();
    }

    @Test
    void aPartHasEveryTag() throws IOException {
        sql("CREATE TABLE t PARTITIONED BY (p) CLUSTERED BY (b) INTO 4 BUCKETS"
                + " AS SELECT id, 1 AS b, 'a:b c' AS p FROM range(0, 10000, 1, 1)");
        JsonNode add = actions(0, "add").get(0);
        Path root = table("t").stored().root().local();
        String bucket = "0000" + row("SELECT pmod(hash(1), 4)");
        long size = 0;
        CRC32 checksum = new CRC32();
        for (Path file : FileTrees.list(onlyPart()).stream().sorted().toList()) {
            size += Files.size(file);
            checksum.update(Files.readAllBytes(file));
        }
        String blocks = Base64.getEncoder()
                .encodeToString(
                        ByteBuffer.allocate(4).putInt((int) checksum.getValue()).array());

        assertThat(add.get("path").asText()).matches("p=a%253Ab%20c/" + bucket + "/[0-9a-f-]{36}_\\d+_\\d{3}");
        assertThat(onlyPart().getParent()).isEqualTo(root.resolve("p=a%3Ab c/" + bucket));
        assertThat(add.get("partitionValues")).hasToString("{\"p\":\"a:b c\"}");
        assertThat(add.get("size").asLong()).isEqualTo(size);
        assertThat(Json.parse(add.get("stats").asText()).get("numRecords").asLong())
                .isEqualTo(10_000);
        assertThat(Json.strings(add.get("tags")))
                .isEqualTo(pairs("dirName=file:" + root + ";marks=2;bucketNum=" + bucket + ";path=" + root
                        + ";database=clickhouse_db;table=" + root + ";rows=10000;bytesOnDisk=" + size
                        + ";modificationTime=" + add.get("modificationTime") + ";engine=MergeTree;targetNode=;"
                        + "defaultCompressionCodec=LZ4;uuid=;partition=;partitionId=;dataCompressedBytes=-1;"
                        + "dataUncompressedBytes=-1;minBlockNumber=-1;maxBlockNumber=-1;dataVersion=-1;level=-1;"
                        + "kiln.textChecksum=" + PartFiles.textChecksumOf(onlyPart())
                        + ";kiln.blockChecksums=1073741824:" + blocks + ";kiln.sequence=1;kiln.shapeChecksum="
                        + table("t").definition().shape().checksum() + ";kiln.partition=[\"a:b c\"]"));
    }

    @Test
    void partitionValuesAreSpeltAsDeltaSpellsThem() throws IOException {
        sql(
                "CREATE TABLE t PARTITIONED BY (e, n, d, ts, ntz) AS SELECT 1 AS id, '' AS e, int(NULL) AS n,"
                        + " date'2025-03-01' AS d, timestamp'2025-03-01 10:00:00.5' AS ts, timestamp_ntz'2025-03-01 10:00:00' AS ntz");
        JsonNode add = actions(0, "add").get(0);
        assertThat(add.get("partitionValues"))
                .hasToString("{\"e\":null,\"n\":null,\"d\":\"2025-03-01\",\"ts\":\"2025-03-01T10:00:00.5Z\","
                        + "\"ntz\":\"2025-03-01 10:00:00\"}");
        assertThat(add.get("path").asText()).startsWith("e=__HIVE_DEFAULT_PARTITION__/n=__HIVE_DEFAULT_PARTITION__/");
        assertThat(add.at("/tags/bucketNum").asText()).isEmpty();
    }

    @Test
    void aCompactPartHasOnlyFilesThatOlderReadersKnow() throws IOException {
        createWithRows(100);
        assertThat(fileNames())
                .contains("data.bin", "data.cmrk3", "primary.cidx")
                .noneMatch(name -> name.endsWith(".cmrk4"));
        assertPartSuitsGluten();
    }

    @Test
    void aWidePartHasOnlyFilesThatOlderReadersKnow() throws IOException {
        createWithRows(100_000);
        assertThat(fileNames()).contains("id.bin", "id.cmrk2", "p.bin", "s.dict.bin", "primary.cidx");
        // Thirteen granules and the final mark.
        assertThat(actions(0, "add").get(0).at("/tags/marks").asText()).isEqualTo("14");
        assertPartSuitsGluten();
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 50_000})
    void aMergedPartHasOnlyFilesThatOlderReadersKnow(int rows) throws IOException {
        createWithRows(rows);
        sql("INSERT INTO t SELECT * FROM t", "CALL system.optimize('t')");
        assertThat(fileNames())
                .containsAnyOf("data.cmrk3", "id.cmrk2")
                .noneMatch(name -> name.endsWith(".cmrk4") || name.startsWith("_block"));
        assertThat(onlyPart().resolve("default_compression_codec.txt")).hasContent("CODEC(LZ4)");
        assertThat(FileTrees.list(onlyPart())).noneMatch(Files::isSymbolicLink);
        assertThat(actions(2, "remove"))
                .hasSize(2)
                .noneMatch(action -> action.get("dataChange").asBoolean());
        assertPartSuitsGluten();
    }

    @Test
    void everyScalarIsStoredAsGlutenDeclaresIt() throws IOException {
        sql(
                "CREATE TABLE t (Y tinyint NOT NULL, h smallint, i int, r float, f double, x binary, m9 decimal(9, 1),"
                        + " m18 decimal(18, 2), m38 decimal(38, 3), c varchar(2) NOT NULL) TBLPROPERTIES (lowCardKey = 'c, i')",
                "INSERT INTO t (Y, c) VALUES (1, 'a')");

        assertThat(Files.readAllLines(onlyPart().resolve("columns.txt")).stream()
                        .skip(2))
                .containsExactly(
                        "`Y` Int8",
                        "`h` Nullable(Int16)",
                        "`i` LowCardinality(Nullable(Int32))",
                        "`r` Nullable(Float32)",
                        "`f` Nullable(Float64)",
                        "`x` Nullable(String)",
                        "`m9` Nullable(Decimal(9, 1))",
                        "`m18` Nullable(Decimal(18, 2))",
                        "`m38` Nullable(Decimal(38, 3))",
                        "`c` LowCardinality(String)");
    }

    @Test
    void rowsAreInSparksBucketsAndAscendWithNullsLast() throws IOException {
        sql("CREATE TABLE t CLUSTERED BY (s, d) SORTED BY (k) INTO 3 BUCKETS AS SELECT nullif(id * 7 % 5, 2) AS k,"
                + " nullif(string(id % 4), '1') AS s, date_from_unix_date(int(id % 3)) AS d FROM range(0, 60, 1, 1)");

        assertThat(Json.strings(actions(0, "metaData").get(0).get("configuration")))
                .containsEntry("orderByKey", "k")
                .containsEntry("bucketColumnNames", "s,d")
                .doesNotContainKey("primaryKey");
        assertThat(actions(0, "add"))
                .hasSize(3)
                .allMatch(add -> add.get("path")
                        .asText()
                        .startsWith(add.at("/tags/bucketNum").asText() + "/"));
        assertThat(rows("SELECT * FROM t WHERE int(left(_part, 5)) <> pmod(hash(s, d), 3)"))
                .isEmpty();
        String first = table("t").snapshot().parts().get(0).path();
        assertThat(rows("SELECT nvl(k, 9) FROM t WHERE _part = '" + first + "'"))
                .isSorted()
                .contains("0", "9");
    }

    @Test
    void aDeletionIsDeltasVectorUntilAMergeMakesANewPart() throws IOException {
        createWithRows(10);
        sql("DELETE FROM t WHERE id = 3");

        assertThat(actions(1, "add")).singleElement().satisfies(add -> {
            assertThat(add.get("path")).isEqualTo(actions(0, "add").get(0).get("path"));
            assertThat(add.at("/deletionVector/cardinality").asLong()).isEqualTo(1);
            assertThat(add.get("stats").asText()).contains("\"numRecords\":10,", "\"tightBounds\":false");
        });
        sql("CALL system.optimize('t')");
        assertThat(actions(2, "add")).singleElement().satisfies(add -> {
            assertThat(add.get("path")).isNotEqualTo(actions(0, "add").get(0).get("path"));
            assertThat(add.has("deletionVector")).isFalse();
            assertThat(Json.parse(add.get("stats").asText()).get("numRecords").asLong())
                    .isEqualTo(9);
        });
        assertThat(onlyPart().resolve("columns.txt")).content().doesNotContain("_row_exists");
        assertPartSuitsGluten();
    }

    private void createWithRows(int rows) {
        sql("CREATE TABLE t PARTITIONED BY (p)" + KEYS + " AS SELECT id, string(id % 7) AS s, 'x' AS p,"
                + " repeat('w', 200) AS w, true AS b, 1.5 AS d, date'2025-01-01' AS day, timestamp'2025-01-01' AS ts,"
                + " map('k', 'v') AS m FROM range(0, " + rows + ", 1, 1)");
    }

    private void assertPartSuitsGluten() throws IOException {
        assertThat(fileNames())
                .contains("skp_idx__minmax_id.idx2", "skp_idx__bloomfilter_s.idx", "skp_idx__set_id.idx")
                .noneMatch(name -> name.matches(
                        "partition\\.dat|minmax_.*|statistics.*|w\\.size.*|.*\\.(packed|proj)|m\\.buckets.*"));
        assertThat(Files.readAllLines(onlyPart().resolve("columns.txt")))
                .contains(
                        "`id` Nullable(Int64)",
                        "`s` LowCardinality(Nullable(String))",
                        "`p` Nullable(String)",
                        "`b` Nullable(Bool)",
                        "`d` Nullable(Decimal(2, 1))",
                        "`day` Nullable(Date32)",
                        "`ts` Nullable(DateTime64(6))");
        Path serialization = onlyPart().resolve("serialization.json");
        if (Files.exists(serialization)) {
            assertThat(Json.parse(Files.readString(serialization))
                            .required("version")
                            .asInt())
                    .isZero();
        }

        PinnedTable table = table("t");
        try (MountedParts mounted = Slice.of(
                        table.stored().root(), table.snapshot().parts())
                .mount(table.definition().shape(), 1)) {
            String check =
                    "CHECK TABLE " + Sql.of(mounted.rows().from()) + " SETTINGS check_query_single_value_result = 1";
            assertThat(TaskEngine.engine().execute(check, Cancellation.NEVER).strip())
                    .isEqualTo("1");
        }
    }

    private Path onlyPart() {
        List<Part> parts = table("t").snapshot().parts();
        assertThat(parts).hasSize(1);
        return table("t").stored().root().local().resolve(parts.get(0).path());
    }

    private List<String> fileNames() throws IOException {
        return FileTrees.list(onlyPart()).stream()
                .map(file -> file.getFileName().toString())
                .toList();
    }

    private List<JsonNode> actions(long version, String kind) throws IOException {
        return Files.readAllLines(
                        OwnWarehouse.logFile(table("t").stored().root().local(), version, "json"))
                .stream()
                .map(Json::parse)
                .filter(line -> line.has(kind))
                .map(line -> line.get(kind))
                .toList();
    }

    private static Map<String, String> pairs(String text) {
        Map<String, String> pairs = new HashMap<>();
        for (String pair : text.split(";", -1)) {
            pairs.put(pair.substring(0, pair.indexOf('=')), pair.substring(pair.indexOf('=') + 1));
        }
        return pairs;
    }
}

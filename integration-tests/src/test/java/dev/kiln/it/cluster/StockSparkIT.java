package dev.kiln.it.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.engine.FileTrees;
import dev.kiln.metadata.store.DatabaseServer;
import dev.kiln.testing.Services;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** The distribution's own programs with {@code kiln spark-conf}, in turn on one warehouse and one Hive metastore. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class StockSparkIT {
    private static final Path RESOURCES = Distribution.ROOT.resolve("integration-tests/src/test/resources/cluster");
    /** Where Maven puts Delta and Iceberg. */
    private static final Path NEIGHBOURS =
            Distribution.ROOT.resolve("integration-tests/" + System.getProperty("kiln.target") + "/neighbours");

    private Distribution spark;
    private Program hive;
    private Map<String, String> settings;

    @BeforeAll
    void startHive(@TempDir Path scratch) throws IOException {
        spark = Distribution.in(scratch);
        List<String> arguments = new ArrayList<>(List.of(spark.javaOptions().split(" ", -1)));
        arguments.addAll(List.of(
                "-Xmx512m", "-cp", spark.home() + "/jars/*", RESOURCES + "/HiveMetastore.java", scratch + "/hive"));
        hive = new Program("hive", spark.builder(Path.of(System.getProperty("java.home"), "bin", "java"), arguments));
        settings = Map.of(
                "spark.master",
                "local[1]",
                "spark.ui.enabled",
                "false",
                "spark.serializer",
                "org.apache.spark.serializer.KryoSerializer",
                "spark.sql.shuffle.partitions",
                "1",
                "spark.hadoop.hive.metastore.uris",
                hive.awaitOutput("Listening on (\\S+)\\.\n").group(1));
    }

    @AfterAll
    void stopHive() {
        if (hive != null) {
            hive.close();
        }
    }

    @Order(1)
    @Test
    void sparkSqlRunsKilnBesideHiveDeltaAndIceberg() throws Exception {
        List<String> arguments = sparkConf(Map.of(
                "spark.jars",
                        FileTrees.list(NEIGHBOURS).stream().map(Path::toString).collect(Collectors.joining(",")),
                "spark.sql.extensions",
                        "io.delta.sql.DeltaSparkSessionExtension,org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
                "spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog",
                "spark.databricks.delta.snapshotPartitions", "1",
                "spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog",
                "spark.sql.catalog.ice.type", "hadoop",
                "spark.sql.catalog.ice.warehouse", spark.scratch() + "/iceberg"));
        arguments.addAll(List.of("--hivevar", "dir=" + spark.scratch(), "-f", RESOURCES + "/neighbours.sql"));
        assertThat(answers(spark.start("spark-sql", arguments)))
                .containsExactly("= floats\t2", "= iceberg\t2\t16", "= kiln\t1:12,2:5,3:100", "= view\t117");
    }

    @Order(2)
    @Test
    void sparkSubmitLoadsFromHive() throws Exception {
        List<String> arguments = sparkConf(Map.of());
        arguments.addAll(List.of(
                Distribution.BUNDLE.toString(),
                "load",
                "sales",
                "--start",
                "2025-01-02",
                "--end",
                "2025-01-03",
                "--format",
                "csv"));
        assertThat(spark.start("spark-submit", arguments).finish()).containsPattern(",loaded,\\d+,2,0,0\n$");
    }

    @Order(3)
    @Test
    void theServerReadsHiveOnTheDistribution() throws Exception {
        List<String> arguments = new ArrayList<>(List.of("serve", "--port", "0", "--sql-port", "0"));
        arguments.addAll(Distribution.options(settings));
        try (Program server = spark.kiln(
                arguments, Map.of("KILN_SPARK_HOME", spark.home().toString(), "KILN_ADMIN_PASSWORD", "for-tests"))) {
            String url = server.awaitOutput("serving at (http://[\\d.:]+)/?\n").group(1);
            assertThat(get(url + "/api/v1/sources?project=default")).contains("orders");
            assertThat(get(url + "/api/v1/tables?project=default")).contains("sales");
            assertThat(get(url + "/api/v1/metrics")).contains("kiln_stale_views");
            assertThat(get(url + "/")).contains("<title>");
            // The distribution has other versions of Thrift and of Hive's service, which the bundle's must not meet.
            String endpoint = server.awaitOutput("endpoint is at (\\S+)\n").group(1);
            assertThat(spark.start(
                                    "beeline",
                                    List.of(
                                            "-u",
                                            endpoint,
                                            "-n",
                                            "ADMIN",
                                            "-p",
                                            "for-tests",
                                            "-e",
                                            "SELECT table_name FROM information_schema.tables"))
                            .finish())
                    .contains("sales");
        }
    }

    @Order(4)
    @Test
    void pysparkWritesAndReadsWithMariaDb() throws Exception {
        Services.requireProgram("python3");
        String catalog = "spark.sql.catalog.INTERNAL_CATALOG";
        List<String> arguments = sparkConf(Map.of(
                catalog + ".warehouse",
                spark.scratch() + "/python",
                catalog + ".metastore.url",
                DatabaseServer.mariadb().createDatabase()));
        arguments.addAll(List.of(
                "--properties-file",
                Files.writeString(
                                spark.scratch().resolve("secrets.conf"),
                                catalog + ".metastore.password " + DatabaseServer.PASSWORD)
                        .toString()));
        Program python = spark.start("pyspark", arguments);
        python.send("""
                import datetime
                rows = [(datetime.date(2025, 1, day), day * 10) for day in (1, 2, 3)]
                spark.createDataFrame(rows, 'day date, amount int').writeTo('days').create()
                print('=', *spark.table('days').where('amount > 10').selectExpr('min(day)', 'sum(amount)').first())
                """);
        assertThat(answers(python)).as(python::err).containsExactly("= 2025-01-02 50");
    }

    private List<String> sparkConf(Map<String, String> more) throws IOException, InterruptedException {
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(more);
        return new ArrayList<>(spark.sparkConf(all));
    }

    private static List<String> answers(Program program) throws IOException, InterruptedException {
        return program.finish().lines().filter(line -> line.startsWith("= ")).toList();
    }

    private static String get(String url) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url))
                .header(
                        "Authorization",
                        "Basic " + Base64.getEncoder().encodeToString("ADMIN:for-tests".getBytes(UTF_8)))
                .build();
        HttpResponse<String> response = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return response.body();
    }
}

package dev.kiln.benchmarks;

import static java.util.stream.Collectors.joining;

import java.io.PrintStream;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Prints a workload's figures as Markdown. */
record StandingsReport(PrintStream out) {
    private static final List<Ratio> RATIOS = List.of(
            new Ratio("Spark / Kiln", Contender.SPARK, Contender.KILN),
            new Ratio("Kiln / DuckDB", Contender.KILN, Contender.DUCKDB),
            new Ratio("CTAS / DuckDB", Contender.CTAS, Contender.DUCKDB),
            new Ratio("Comet / Kiln", Contender.COMET, Contender.KILN),
            new Ratio("Kiln / engine", Contender.KILN, Contender.ENGINE),
            new Ratio("Spark / distributed", Contender.SPARK, Contender.DISTRIBUTED),
            new Ratio("Spark / Kiln on Parquet", Contender.SPARK, Contender.PARQUET),
            new Ratio("Offload off / Spark", Contender.NO_OFFLOAD, Contender.SPARK),
            new Ratio("S3 / local", Contender.REMOTE, Contender.KILN),
            new Ratio("Spark / Kiln, cluster", Contender.CLUSTER_SPARK, Contender.CLUSTER_KILN));

    private record Ratio(String title, Contender above, Contender below) {}

    void queries(Standings standings) {
        List<Contender> contenders = standings.contenders();
        List<Ratio> ratios = RATIOS.stream()
                .filter(ratio -> contenders.containsAll(List.of(ratio.above(), ratio.below())))
                .toList();
        out.printf(
                "%s at scale %s, in seconds: %s.%n%n",
                standings.method().workload().title(),
                number(standings.scale()),
                standings.method().describe());
        header(
                "Query",
                Stream.concat(
                                contenders.stream().map(Contender::title),
                                ratios.stream().map(Ratio::title))
                        .toList());
        for (int query : standings.method().queries()) {
            times(standings.nameOf(query), contenders, ratios, contender -> standings.median(contender, query));
        }
        times("**Total**", contenders, ratios, standings::total);
        times(
                "Fastest pass",
                contenders,
                ratios,
                contender -> standings.passes(contender).getMin());
        times(
                "Slowest pass",
                contenders,
                ratios,
                contender -> standings.passes(contender).getMax());
        verdict(List.of(standings));
    }

    void scaling(List<Standings> scales) {
        out.printf(
                "Kiln on TPC-H with %d GB of heap and %d GB for the engine: %s.%n%n",
                Contender.KILN.heapGigabytes(),
                Contender.KILN.nativeGigabytes(),
                scales.get(0).method().describe());
        header("Scale", List.of("Total, s", "Per unit of scale, s", "Peak resident memory, GB", "Bare engine, s"));
        for (Standings standings : scales) {
            double seconds = standings.total(Contender.KILN) / 1000;
            row(
                    number(standings.scale()),
                    DoubleStream.of(
                            seconds,
                            seconds / standings.scale(),
                            standings.peakBytes(Contender.KILN) / 1e9,
                            standings.total(Contender.ENGINE) / 1000));
        }
        verdict(scales);
    }

    static String number(double scale) {
        return BigDecimal.valueOf(scale).stripTrailingZeros().toPlainString();
    }

    private void times(
            String name, List<Contender> contenders, List<Ratio> ratios, ToDoubleFunction<Contender> millis) {
        row(
                name,
                DoubleStream.concat(
                        contenders.stream().mapToDouble(contender -> millis.applyAsDouble(contender) / 1000),
                        ratios.stream()
                                .mapToDouble(ratio ->
                                        millis.applyAsDouble(ratio.above()) / millis.applyAsDouble(ratio.below()))));
    }

    private void header(String first, List<String> titles) {
        out.printf("| %s | %s |%n|---|%s%n", first, String.join(" | ", titles), "--:|".repeat(titles.size()));
    }

    private void row(String name, DoubleStream figures) {
        out.printf(
                "| %s | %s |%n",
                name,
                figures.mapToObj(figure -> Double.isNaN(figure) ? "-" : String.format(Locale.ROOT, "%.2f", figure))
                        .collect(joining(" | ")));
    }

    private void verdict(List<Standings> all) {
        List<String> faults =
                all.stream().flatMap(standings -> standings.faults().stream()).toList();
        out.printf(
                "%nAnswers were checked against: %s. %s%n%n",
                all.get(0).judge().title(), faults.isEmpty() ? "All agree." : "These failed:");
        faults.forEach(fault -> out.println("- " + fault));
    }
}

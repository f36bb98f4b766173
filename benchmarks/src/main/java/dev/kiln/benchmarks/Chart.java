package dev.kiln.benchmarks;

import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.DoubleStream;

/** Draws the totals and each query's times as SVG, in colours that can be read on white and on black. */
final class Chart {
    private static final int WIDTH = 880;
    private static final int BAR_PITCH = 26;
    private static final int PLOT_HEIGHT = 200;
    private static final int PLOT_LEFT = 44;
    private static final String INK = "#78818c";
    private static final Set<Contender> PER_QUERY =
            EnumSet.of(Contender.SPARK, Contender.COMET, Contender.KILN, Contender.DUCKDB);

    private final Standings standings;
    private final StringBuilder shapes = new StringBuilder();

    private Chart(Standings standings) {
        this.standings = standings;
    }

    /** Takes standings without faults. */
    static String of(Standings standings) {
        Chart chart = new Chart(standings);
        int height = chart.queries(chart.totals() + 36);
        return String.format(
                Locale.ROOT,
                "<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d' role='img'"
                        + " font-family='Helvetica, Arial, sans-serif' font-size='13' fill='%3$s'>%n"
                        + "<title>Times of TPC-H's queries</title>%n%4$s</svg>%n",
                WIDTH,
                height,
                INK,
                chart.shapes);
    }

    /** Returns where it ends, as does {@link #queries}. */
    private int totals() {
        heading(
                20,
                "TPC-H at scale %s: total of %d queries, shorter is better"
                        .formatted(
                                StandingsReport.number(standings.scale()),
                                standings.method().queries().size()));
        List<Contender> slowestFirst = standings.contenders().stream()
                .sorted(Comparator.comparingDouble(standings::total).reversed())
                .toList();
        double longest = standings.total(slowestFirst.get(0));
        int left = 130;
        int top = 36;
        for (Contender contender : slowestFirst) {
            double length = (WIDTH - left - 70) * standings.total(contender) / longest;
            text(left - 10, top + 14, "end", contender.title());
            bar(left, top, length, BAR_PITCH - 7, contender);
            text(
                    left + length + 8,
                    top + 14,
                    "start",
                    String.format(Locale.ROOT, "%.1f s", standings.total(contender) / 1000));
            top += BAR_PITCH;
        }
        return top;
    }

    private int queries(int top) {
        heading(top, "Each query, in seconds");
        List<Contender> shown =
                standings.contenders().stream().filter(PER_QUERY::contains).toList();
        List<Integer> queries = standings.method().queries();
        double longest = shown.stream()
                .flatMapToDouble(contender -> queries.stream().mapToDouble(query -> standings.median(contender, query)))
                .max()
                .orElse(1);
        int floor = top + 24 + PLOT_HEIGHT;
        double pixelsPerMilli = axis(floor, longest);
        double pitch = (WIDTH - PLOT_LEFT) / (double) queries.size();
        double width = pitch / (shown.size() + 1);
        for (int index = 0; index < queries.size(); index++) {
            double left = PLOT_LEFT + index * pitch + width / 2;
            for (Contender contender : shown) {
                double height = standings.median(contender, queries.get(index)) * pixelsPerMilli;
                bar(left, floor - height, width * 0.9, height, contender);
                left += width;
            }
            text(PLOT_LEFT + (index + 0.5) * pitch, floor + 17, "middle", "Q" + queries.get(index));
        }
        return floor + 26;
    }

    /** Draws grid lines at a round step, and returns the scale. */
    private double axis(int floor, double longestMillis) {
        double magnitude = Math.pow(10, Math.floor(Math.log10(longestMillis / 5)));
        double step = DoubleStream.of(1, 2, 5, 10)
                .map(factor -> factor * magnitude)
                .filter(candidate -> longestMillis / candidate <= 5)
                .findFirst()
                .orElse(longestMillis);
        int lines = (int) Math.ceil(longestMillis / step);
        for (int line = 0; line <= lines; line++) {
            double level = floor - PLOT_HEIGHT * line / (double) lines;
            draw(String.format(
                    Locale.ROOT,
                    "<path d='M%d %.1fH%d' stroke='%s' stroke-opacity='0.3'/>",
                    PLOT_LEFT,
                    level,
                    WIDTH,
                    INK));
            text(PLOT_LEFT - 8, level + 4, "end", StandingsReport.number(Math.round(line * step) / 1000.0));
        }
        return PLOT_HEIGHT / (lines * step);
    }

    private void bar(double left, double top, double width, double height, Contender contender) {
        String colour =
                switch (contender) {
                    case SPARK, CLUSTER_SPARK -> "#8c959f";
                    case COMET -> "#3b8bd9";
                    case KILN -> "#e8590c";
                    case CTAS, DISTRIBUTED, NO_OFFLOAD, PARQUET, REMOTE, CLUSTER_KILN -> "#f0a875";
                    case DUCKDB -> "#d4a72c";
                    case ENGINE -> "#2aa889";
                };
        draw(String.format(
                Locale.ROOT,
                "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>",
                left,
                top,
                width,
                height,
                colour));
    }

    private void heading(int baseline, String words) {
        draw(String.format(Locale.ROOT, "<text y='%d' font-size='15' font-weight='bold'>%s</text>", baseline, words));
    }

    private void text(double across, double baseline, String anchor, String words) {
        draw(String.format(
                Locale.ROOT, "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>", across, baseline, anchor, words));
    }

    private void draw(String element) {
        shapes.append(element).append('\n');
    }
}

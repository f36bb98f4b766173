package dev.kiln.benchmarks;

import java.io.PrintStream;
import java.util.Collection;
import java.util.Locale;
import java.util.concurrent.ConcurrentLinkedQueue;

/** The times of one kind of request, in milliseconds. */
record Timings(Collection<Double> millis) {
    Timings() {
        this(new ConcurrentLinkedQueue<>());
    }

    /** By nearest rank. */
    double percentile(int percent) {
        return millis.stream()
                .sorted()
                .skip((millis.size() * (long) percent + 99) / 100 - 1)
                .findFirst()
                .orElseThrow();
    }

    void printRow(String name, PrintStream out) {
        out.printf(
                Locale.ROOT,
                "| %s | %,d | %,.0f ms | %,.0f ms |%n",
                name,
                millis.size(),
                percentile(50),
                percentile(99));
    }
}

package dev.kiln.bridge.cache;

import static java.util.Objects.requireNonNull;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Part;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.unsafe.hash.Murmur3_x86_32;

/**
 * Gives each packed part a home among the executors, by rendezvous hashing, so that one cache serves it to every query
 * and no one need track what the caches hold. Only an executor's own parts move when it comes or goes. The host is chosen
 * first and by name, so a later application finds what an earlier one cached.
 */
public record Affinity(List<Home> executors) {
    /** An executor. */
    public record Home(String host, String id) {
        /** As a task's preferred location. */
        public String location() {
            return "executor_" + host + "_" + id;
        }

        private long claimOn(Location part) {
            Murmur3_x86_32 hash = new Murmur3_x86_32(part.toString().hashCode());
            return ((long) hash.hashInt(host.hashCode()) << Integer.SIZE)
                    | Integer.toUnsignedLong(hash.hashInt(id.hashCode()));
        }
    }

    /** Asked on the driver. In local mode there are no executors. */
    public static Affinity now() {
        BlockManager driver = SparkEnv.get().blockManager();
        return new Affinity(ScalaInterop.list(driver.master().getPeers(driver.blockManagerId())).stream()
                .map(executor -> new Home(executor.host(), executor.executorId()))
                .toList());
    }

    public Optional<Home> homeOf(Location part) {
        return executors.stream().max(Comparator.comparingLong(executor -> executor.claimOn(part)));
    }

    /** The parts with those of each home together, and otherwise in their order. */
    public List<List<Part>> byHome(Location root, List<Part> parts) {
        return List.copyOf(parts.stream()
                .collect(Collectors.groupingBy(
                        part -> homeOf(part.locatedIn(root)), LinkedHashMap::new, Collectors.toList()))
                .values());
    }

    /**
     * For each task, the executor that is home to most of what it alone reads. None gets more than its share of the tasks,
     * since Spark would leave the others idle for {@code spark.locality.wait}. There must be an executor.
     */
    public List<Home> place(List<List<StoredPart>> tasks) {
        Map<StoredPart, Long> readers = tasks.stream()
                .flatMap(List::stream)
                .collect(Collectors.groupingBy(part -> part, Collectors.counting()));
        Map<StoredPart, Home> homes = new HashMap<>();
        readers.keySet()
                .forEach(part -> homes.put(part, homeOf(part.directory()).orElseThrow()));
        int share = (tasks.size() + executors.size() - 1) / executors.size();
        Map<Home, Integer> given = new HashMap<>();
        List<Home> placed = new ArrayList<>();
        for (List<StoredPart> task : tasks) {
            Map<Home, Double> held = task.stream()
                    .collect(Collectors.groupingBy(
                            part -> requireNonNull(homes.get(part)),
                            Collectors.summingDouble(
                                    part -> (double) part.bytes() / requireNonNull(readers.get(part)))));
            Home best = executors.stream()
                    .filter(executor -> given.getOrDefault(executor, 0) < share)
                    .max(Comparator.<Home>comparingDouble(executor -> held.getOrDefault(executor, 0.0))
                            .thenComparingLong(executor -> task.isEmpty()
                                    ? 0
                                    : executor.claimOn(task.get(0).directory())))
                    .orElseThrow();
            given.merge(best, 1, Integer::sum);
            placed.add(best);
        }
        return placed;
    }
}

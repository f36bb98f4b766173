package dev.kiln.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventsTest {

    @Test
    void everyQueryHasSparksAnswerAndNineInTenRunWhollyInTheEngine(@TempDir Path home) {
        try (Peers peers = new Peers(home, Map.of("spark.sql.codegen.wholeStage", "false"))) {
            List<QueryRace.Lap> laps = new EventsBenchmark(peers, home).laps(20_000, 1, lap -> {});

            assertThat(laps).hasSizeGreaterThanOrEqualTo(50);
            assertThat(laps).filteredOn(lap -> !lap.inSpark().isEmpty()).hasSizeLessThanOrEqualTo(laps.size() / 10);
        }
    }
}

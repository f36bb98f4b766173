package dev.kiln.server.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.offset;

import dev.kiln.server.access.Refusal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SlotsTest {
    private static final Duration MOMENT = Duration.ofMillis(1);

    private final Slots slots = new Slots(4, 3);
    private final Workloads workloads = new Workloads(
            Map.of(
                    "spark.kiln.workload.etl.users",
                    "dbt, Airflow",
                    "spark.kiln.workload.etl.slots",
                    "3",
                    "spark.kiln.workload.etl.memory",
                    "60%"),
            4);

    private Slots.Ticket request(String user) {
        return slots.request(workloads.of(user), user, false);
    }

    private static boolean runs(Slots.Ticket ticket) throws InterruptedException {
        try {
            ticket.await(MOMENT);
            return true;
        } catch (Refusal e) {
            return false;
        }
    }

    @Test
    void oneUserFillsNeitherTheSlotsNorTheQueue() throws InterruptedException {
        List<Slots.Ticket> heavy =
                Stream.generate(() -> request("ana")).limit(5).toList();
        assertThatThrownBy(() -> request("ana")).hasMessageContaining("2 queries at a time for the user ana");
        assertThat(runs(heavy.get(1))).isTrue();
        assertThat(runs(heavy.get(2))).isFalse();
        assertThat(runs(request("ben"))).isTrue();
        assertThat(runs(slots.request(workloads.of("ana"), "ana", true))).isTrue();
        assertThatThrownBy(() -> slots.request(workloads.of("ana"), "ana", true))
                .isInstanceOf(Refusal.class);
        heavy.get(0).close();
        assertThat(runs(heavy.get(2))).isTrue();
    }

    @Test
    void aClassSharesItsSlotsAndAUserWhoRunsNothingNeedNotWait() throws InterruptedException {
        List<Slots.Ticket> first =
                Stream.generate(() -> request("dbt")).limit(4).toList();
        Slots.Ticket colleague = request("airflow");
        assertThat(runs(request("ana"))).isTrue();
        assertThat(runs(request("ana"))).isFalse();
        assertThat(runs(request("ben"))).isTrue();
        assertThat(runs(colleague)).isFalse();
        first.subList(0, 3).forEach(Slots.Ticket::close);
        assertThat(runs(colleague)).isTrue();
        assertThat(workloads.of("AIRFLOW").allowanceOf("AIRFLOW").memory()).isCloseTo(0.2, offset(1e-9));
    }

    @Test
    void aBadSettingIsNamed() {
        Map.of("etl.cores", "half", "etl.memory", "0.5", "etl.slots", "0", "etl.threads", "2")
                .forEach((key, value) -> assertThatThrownBy(
                                () -> new Workloads(Map.of("spark.kiln.workload." + key, value), 4))
                        .hasMessageContaining(key));
        assertThatThrownBy(() -> new Workloads(
                        Map.of("spark.kiln.workload.a.users", "ana", "spark.kiln.workload.b.users", "Ana"), 4))
                .hasMessageContaining("classes a and b");
    }
}

package dev.kiln.table.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.kiln.engine.Cancellation;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class CoresTest {
    private static final long MANY_ROWS = 1L << 50;

    private final Cores cores = new Cores(8);

    @Test
    void aQueryGetsOnlyTheCoresThatItCanUseAndNoOtherHolds() {
        assertThat(cores.take(10, Allowance.ALL, Cancellation.NEVER).threads()).isEqualTo(1);
        assertThat(cores.take(300_000, Allowance.ALL, Cancellation.NEVER).threads())
                .isEqualTo(3);
        assertThat(cores.take(MANY_ROWS, Allowance.ALL, Cancellation.NEVER).threads())
                .isEqualTo(4);
        assertThat(cores.take(10, Allowance.ALL, Cancellation.NEVER).threads()).isEqualTo(1);
        assertThat(cores.take(300_000, Allowance.ALL, Cancellation.NEVER).threads())
                .isEqualTo(1);
    }

    @Test
    void aLargeQueryWaitsUntilTheOneBeforeHasItsFirstRows() {
        Cores.Grant first = cores.take(MANY_ROWS, Allowance.ALL, Cancellation.NEVER);
        AtomicBoolean waiting = new AtomicBoolean();
        CompletableFuture<Cores.Grant> second =
                CompletableFuture.supplyAsync(() -> cores.take(MANY_ROWS, Allowance.ALL, () -> {
                    waiting.set(true);
                    return false;
                }));
        await().untilTrue(waiting);
        first.keepOnlyOne();

        assertThat(second.join().threads()).isEqualTo(7);
        first.close();
        second.join().close();
        assertThat(cores.take(MANY_ROWS, Allowance.ALL, Cancellation.NEVER).threads())
                .isEqualTo(8);
        assertThat(cores.take(MANY_ROWS, Allowance.ALL, () -> true).threads()).isEqualTo(1);
    }
}

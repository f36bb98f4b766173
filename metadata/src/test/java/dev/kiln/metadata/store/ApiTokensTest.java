package dev.kiln.metadata.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ApiTokensTest extends MetastoreFixture {
    @Test
    void aTokenEndsWithItsTimeItsRevocationOrItsUser() {
        store.users().add("Ana", "hash", false);
        store.tokens().add("ana", "short", "1", Optional.of(Duration.ofSeconds(10)));
        store.tokens().add("ana", "revoked", "2", Optional.empty());
        store.tokens().add("ana", "lasting", "3", Optional.empty());
        assertThatThrownBy(() -> store.tokens().add("ana", "short", "4", Optional.empty()))
                .hasMessageContaining("already has");
        assertThat(store.tokens().userOf("1").map(UserRecord::name)).contains("Ana");
        store.tokens().revoke("ANA", "revoked");

        assertThat(Stream.of("1", "2", "3")
                        .filter(digest -> after(10).tokens().userOf(digest).isPresent()))
                .containsExactly("3");
        store.users().remove("ana");
        store.users().add("ana", "another person's", false);
        assertThat(store.tokens().userOf("3")).isEmpty();
    }
}

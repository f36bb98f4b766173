package dev.kiln.server.guard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.compat.ScalaInterop;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.junit.jupiter.api.Test;

class AllowedFunctionsTest {
    @Test
    void everyFunctionOfThisSparkHasBeenReviewed() throws IOException {
        List<String> refused;
        try (InputStream text = getClass().getResourceAsStream("refused-functions.txt")) {
            refused = List.of(new String(text.readAllBytes(), UTF_8).strip().split("\\s+"));
        }

        assertThat(ScalaInterop.list(FunctionRegistry.builtin().listFunction()).stream()
                        .map(FunctionIdentifier::funcName)
                        .filter(name -> AllowedFunctions.include(List.of(name)) == refused.contains(name)))
                .as("functions that must be in either allowed-functions.txt or refused-functions.txt")
                .isEmpty();
    }
}

package dev.kiln.offload.plan;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.offload.aggregate.EngineAggregates;
import dev.kiln.offload.aggregate.WindowFunctions;
import dev.kiln.offload.expression.Offloaded;
import dev.kiln.offload.expression.Translator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;

/** Keeps {@code docs/offload.md} the same as the rules. To write it again: {@code -Dkiln.rewriteDocs=true}. */
class OffloadPageTest {
    private static final String INTRODUCTION = """
            # What is offloaded

            <!-- Generated from the rules by OffloadPageTest and FunctionShareTest; run them with -Dkiln.rewriteDocs=true. -->

            The engine runs what is listed here, and Spark runs the rest. `EXPLAIN` gives the reason for anything that stays in
            Spark: see [Queries](queries.md). Other names for the same function, and functions that Spark rewrites into these,
            are offloaded too.

            Where Spark might raise an error or give another value, the engine checks each row as it runs, and
            [Spark takes over](queries.md#falling-back) if a row fails. So ANSI mode keeps nothing out of the engine.

            Dates and times work in every year and session time zone. Strings need not be valid UTF-8. Where one ends within a character,
            Spark has no defined answer: its `substring`, `reverse`, padding and trimming read the memory after the string. The engine stops at the end.
            """;

    @Test
    void thePageListsEveryRule() throws IOException {
        Path page = Path.of(System.getProperty("kiln.root"), "docs", "offload.md");
        String rendered = INTRODUCTION
                + sections().entrySet().stream()
                        .map(section -> table(section.getKey(), section.getValue()))
                        .collect(joining());
        String rest = "\n## Functions that stay in Spark\n";
        if (Boolean.getBoolean("kiln.rewriteDocs")) {
            Files.writeString(page, rendered + rest + StringUtils.substringAfter(Files.readString(page), rest));
        }
        assertThat(Files.readString(page))
                .as("docs/offload.md; write it again with -Dkiln.rewriteDocs=true")
                .startsWith(rendered + rest);
    }

    private static Map<String, List<Offloaded>> sections() {
        Map<String, List<Offloaded>> sections = new LinkedHashMap<>();
        sections.put("Operators", Operators.coverage());
        sections.put("Aggregates", EngineAggregates.coverage());
        sections.put("Windows", WindowFunctions.coverage());
        sections.putAll(Translator.coverage());
        return sections;
    }

    private static String table(String title, List<Offloaded> rows) {
        return "\n## " + title + "\n\n| Offloaded | Only |\n|---|---|\n"
                + rows.stream()
                        .map(row -> "| " + row.names() + " | " + row.limits() + " |\n")
                        .collect(joining());
    }
}

package dev.kiln.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;

/** A statement, and what reports call it. */
record NamedQuery(String name, String sql) {

    /** The statements of a resource, each of which ends a line with a semicolon and starts with its name as a comment. */
    static List<NamedQuery> allIn(String resource) {
        return Stream.of(StringUtils.splitByWholeSeparator(text(resource), ";\n"))
                .map(String::strip)
                .filter(block -> !block.isEmpty())
                .map(block -> new NamedQuery(block.substring("-- ".length(), block.indexOf('\n')), block))
                .toList();
    }

    static String text(String resource) {
        try {
            return IOUtils.resourceToString(resource, UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Its answer may differ by as much as {@code percentile_approx} allows, or else by the rounding of sums. */
    double tolerance() {
        return sql.contains("percentile_approx") ? 1e-2 : 1e-9;
    }
}

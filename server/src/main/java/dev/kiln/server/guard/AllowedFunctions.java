package dev.kiln.server.guard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.views.definition.MergeState;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** The functions that compute from their arguments and the clock alone. */
public final class AllowedFunctions {
    /** By name, so that what a later Spark adds is refused until someone has seen that it reaches no file, class or process. */
    private static final Set<String> NAMES = read("allowed-functions.txt");

    private static final Set<String> REFUSED_CLASSES =
            ScalaInterop.list(FunctionRegistry.builtin().listFunction()).stream()
                    .filter(name -> !include(List.of(name.funcName())))
                    .map(name -> FunctionRegistry.builtin()
                            .lookupFunction(name)
                            .get()
                            .getClassName())
                    .collect(Collectors.toUnmodifiableSet());

    private AllowedFunctions() {}

    /** Those that this Spark has, in order. */
    public static List<String> names() {
        return NAMES.stream().filter(AllowedFunctions::exists).sorted().toList();
    }

    static boolean exists(String name) {
        return name.equalsIgnoreCase(MergeState.NAME)
                || FunctionRegistry.builtin().functionExists(new FunctionIdentifier(name));
    }

    /** A name with several parts is that of a catalog's function. */
    static boolean include(List<String> name) {
        String key = name.get(0).toLowerCase(Locale.ROOT);
        return name.size() == 1 && (NAMES.contains(key) || key.equals(MergeState.NAME));
    }

    /** Whether an expression is that of a built-in function that is not allowed, however the query came by it. */
    static boolean exclude(Expression expression) {
        return REFUSED_CLASSES.contains(expression.getClass().getName());
    }

    private static Set<String> read(String resource) {
        try (InputStream text = requireNonNull(AllowedFunctions.class.getResourceAsStream(resource))) {
            return Set.of(new String(text.readAllBytes(), UTF_8).strip().split("\\s+"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;

/**
 * A place in a JSON document. The engine's parser is stricter than Spark's, takes the first of two equal keys, and
 * prints numbers its own way.
 *
 * @param steps keys, and indexes from 0
 */
record JsonPath(List<Object> steps) {
    static final JsonPath ROOT = new JsonPath(List.of());

    /** Spark's syntax, without its wildcards, and without the spaces that its parser skips. */
    private static final Pattern STEP =
            Pattern.compile("\\.([^.\\[\\s*][^.\\[]*)|\\['([^'?\\s*][^'?]*)']|\\[([0-9]{1,9})]");

    /** A key that a document can spell otherwise only with a Unicode escape. */
    private static final Pattern PLAIN_KEY = Pattern.compile("[^\"\\\\/\\p{Cntrl}]+");

    static JsonPath parse(String text) {
        Declined.unless(text.startsWith("$"), "the path does not start with $");
        JsonPath path = ROOT;
        Matcher step = STEP.matcher(text);
        for (int at = 1; at < text.length(); at = step.end()) {
            Declined.unless(step.region(at, text.length()).lookingAt(), "the path " + text + " has no translation");
            path = step.group(3) == null
                    ? path.key(ObjectUtils.firstNonNull(step.group(1), step.group(2)))
                    : path.then(Integer.valueOf(step.group(3)));
        }
        return path;
    }

    JsonPath key(String name) {
        Declined.unless(PLAIN_KEY.matcher(name).matches(), "the key " + name + " has no translation");
        return then(name);
    }

    Optional<String> lastKey() {
        return !steps.isEmpty() && steps.get(steps.size() - 1) instanceof String key
                ? Optional.of(key)
                : Optional.empty();
    }

    /** One of the engine's functions of a document and a path. */
    Expr apply(String function, Expr document) {
        Stream<Expr> path =
                steps.stream().map(step -> step instanceof Integer index ? number(index + 1L) : string((String) step));
        return new Expr.Call(function, Stream.concat(Stream.of(document), path).toList());
    }

    /** The JSON at this place, as the engine prints it. Empty if there is none, or the document is not strict JSON. */
    Expr find(Expr document) {
        // The engine would take an index to count the members of an object too.
        List<Expr> tests = new ArrayList<>(List.of(steps.isEmpty() ? call("isNotNull", document) : mayBeIn(document)));
        IntStream.range(0, steps.size())
                .filter(depth -> steps.get(depth) instanceof Integer)
                .forEach(depth ->
                        tests.add(first(depth).apply("JSONType", document).infix("=", string("Array"))));
        return call("if", Expr.and(tests), apply("JSONExtractRaw", document), string(""));
    }

    /** A search for the text of the last key, which spares most documents that lack it their parsing. */
    Expr mayBeIn(Expr document) {
        return lastKey()
                .map(key -> Expr.or(List.of(has(document, key), hasEscapes(document))))
                .orElse(Literals.TRUE);
    }

    /** Whether a key on the way is in its object twice. */
    Expr hasRepeatedKey(Expr document) {
        List<Integer> depths = IntStream.range(0, steps.size())
                .filter(depth -> steps.get(depth) instanceof String)
                .boxed()
                .toList();
        if (depths.isEmpty()) {
            return Literals.FALSE;
        }
        Expr mayRepeat = Expr.or(Stream.concat(
                        depths.stream().map(depth -> isSpeltTwice(document, (String) steps.get(depth))),
                        Stream.of(hasEscapes(document)))
                .toList());
        return Expr.and(List.of(
                mayRepeat,
                Lambdas.lazily(
                        document,
                        same -> Expr.or(depths.stream()
                                .map(depth -> call(
                                                "countEqual",
                                                first(depth).apply("JSONExtractKeys", call("assumeNotNull", same)),
                                                string((String) steps.get(depth)))
                                        .infix(">", number(1)))
                                .toList()))));
    }

    /** Whether the document certainly spells the value at this place so. It looks at the text, which is faster than parsing. */
    Expr isSpelt(Expr document, Expr json) {
        return lastKey()
                .map(key -> Expr.and(List.of(
                        call("trimBoth", call("simpleJSONExtractRaw", document, string(key)))
                                .infix("=", json),
                        call("not", Expr.or(List.of(isSpeltTwice(document, key), hasEscapes(document)))))))
                .orElse(Literals.FALSE);
    }

    static Expr has(Expr text, String part) {
        return call("position", text, string(part)).infix(">", number(0));
    }

    private static Expr isSpeltTwice(Expr document, String key) {
        return call("countSubstrings", document, string('"' + key + '"')).infix(">", number(1));
    }

    private static Expr hasEscapes(Expr document) {
        return has(document, "\\" + "u");
    }

    private JsonPath first(int count) {
        return new JsonPath(steps.subList(0, count));
    }

    private JsonPath then(Object step) {
        return new JsonPath(Stream.concat(steps.stream(), Stream.of(step)).toList());
    }
}

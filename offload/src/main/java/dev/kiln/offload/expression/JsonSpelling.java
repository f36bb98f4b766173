package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.ByteOrderMark;

/**
 * JSON as Spark prints it. The engine prints {@code 10.0} as {@code 10}, so a number that it might misprint is first
 * <i>marked</i>: it is made a string, between two marks.
 */
final class JsonSpelling {
    private static final String MARK = "\177";
    private static final String STRING = "\"(?:[^\"\\\\]|\\\\(?s:.))*\"";
    private static final String FLOAT = "-?[0-9]+(?:\\.[0-9]+(?:[eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)";

    /** The end of a number that is whole, has an exponent or many digits, or that Java prints with an exponent. */
    private static final String AWKWARD =
            "(?:\\.0+|[0-9][eE][-+]?[0-9]+|\\.000[0-9]*|[0-9]{8}\\.[0-9]+|\\.[0-9]{8,})\\s*(?:[,}\\]]|\\z)";

    private static final String PLAIN_FLOAT = "\\A-?(?:[1-9][0-9]{0,6}\\.[0-9]+|0\\.0{0,2}[1-9][0-9]*)\\z";

    /** Spark refuses a document that is nested so deep, or has a number so long. */
    private static final int SPARKS_LIMIT = 999;

    private static final int SPARKS_LONGEST_KEY = 40_000;

    private JsonSpelling() {}

    /** As {@link JsonPath#find}, with numbers marked where they need it. */
    static Expr find(Expr document, JsonPath path) {
        Expr found = path.find(document);
        Expr isExact = Expr.or(List.of(
                startsWithAny(found, "", "\"", "t", "f", "n"),
                Expr.and(List.of(
                        call("toString", call("toInt64OrZero", found)).infix("=", found),
                        path.isSpelt(document, found))),
                call("match", found, string(PLAIN_FLOAT + "|\\A[^0-9]*\\z"))));
        return call("if", call("not", isExact), findMarked(document, path), found);
    }

    /** The same for a document that is known to be valid, where the numbers that are not marked have all their digits. */
    static Expr findMarked(Expr document, JsonPath path) {
        return Lambdas.lazily(
                document,
                same -> path.apply(
                        "JSONExtractRaw", call("if", call("match", same, string(AWKWARD)), marked(same), same)));
    }

    /** What Spark's functions give for some JSON: a string's own text, or else the JSON. NULL where that is not known. */
    static Expr of(Expr json) {
        Expr isPlainString = Expr.and(List.of(
                call("startsWith", json, string("\"")),
                call("not", JsonPath.has(json, "\\")),
                call("not", isMarked(json))));
        return call(
                "multiIf",
                isPlainString,
                call("substring", json, number(2), number(-1)),
                call("not", startsWithAny(json, "\"", "{", "[")),
                json,
                Expr.and(List.of(call("startsWith", json, string("\"")), call("not", isMarked(json)))),
                call("JSONExtractString", json),
                call("not", call("match", json, string("\\x7f|\\\\[u]|[\\x{10000}-\\x{10ffff}]"))),
                json,
                Lambdas.lazily(json, JsonSpelling::reprinted));
    }

    /** A marked number without its marks, and other JSON as it is. */
    static Expr unmarked(Expr json) {
        return call("if", isMarked(json), call("substring", json, number(3), number(-2)), json);
    }

    /** Whether it has marks of its own, or is one that Spark refuses though the engine does not. */
    static Expr isOdd(Expr document) {
        Expr isBeyondLimits = Lambdas.lazily(
                document,
                same -> Expr.or(List.of(
                        call("countSubstrings", same, string("["))
                                .infix("+", call("countSubstrings", same, string("{")))
                                .infix(">", number(SPARKS_LIMIT)),
                        call("match", same, string("[0-9]{" + SPARKS_LIMIT / 2 + "}")),
                        Lambdas.over(
                                "arrayExists",
                                call("splitByChar", string("\""), call("assumeNotNull", same)),
                                piece -> call("length", piece).infix(">", number(SPARKS_LONGEST_KEY))))));
        return Expr.or(List.of(
                JsonPath.has(document, MARK),
                JsonPath.has(document, "\\" + "u007"),
                call("startsWith", document, string(ByteOrderMark.UTF_8.getBytes())),
                Expr.and(List.of(call("length", document).infix(">", number(SPARKS_LIMIT)), isBeyondLimits))));
    }

    /**
     * Whether Spark might read an object or an array from what is not strict JSON. It allows single quotes and raw line
     * breaks, and stops where the first bracket is closed. A document that is cut short never gets there.
     */
    static Expr mayBeLenient(Expr document) {
        Expr tokens = call(
                "extractAll",
                call("assumeNotNull", document),
                string(STRING + "|'(?:[^'\\\\]|\\\\(?s:.))*'|[\\]\\[{}]"));
        Expr depths = call(
                "arrayCumSum",
                Lambdas.map(
                        tokens, token -> startsWithAny(token, "{", "[").infix("-", startsWithAny(token, "}", "]"))));
        return Expr.or(List.of(Utf8.isInvalid(document), call("has", depths, number(0))));
    }

    private static Expr marked(Expr document) {
        String quoted = "\"" + MARK + "%s" + MARK + "\"";
        Expr all = call(
                "replaceRegexpAll",
                document,
                string("(" + STRING + ")|(" + FLOAT + ")"),
                string("\\1" + quoted.formatted("\\2")));
        return call("replaceAll", all, string(quoted.formatted("")), string(""));
    }

    /** With each marked number as Java prints it. Spark escapes other characters than the engine does. */
    private static Expr reprinted(Expr json) {
        Expr pieces = call("splitByRegexp", string("\"\\x7f|\\x7f\""), call("assumeNotNull", json));
        Expr printed = Lambdas.over(
                "arrayMap",
                pieces,
                call("arrayEnumerate", pieces),
                (piece, position) -> call(
                        "if",
                        position.infix("%", number(2)).infix("=", number(0)),
                        Floats.asText(call("toFloat64OrZero", piece)),
                        piece));
        return Lambdas.let(
                printed,
                all -> call(
                        "if",
                        Expr.or(List.of(
                                call("has", all, Literals.nullOf(EngineType.Plain.STRING)),
                                call("match", json, string("\\\\[u]|[\\x{10000}-\\x{10ffff}]")))),
                        Literals.nullOf(EngineType.Plain.STRING),
                        call("arrayStringConcat", all)));
    }

    private static Expr isMarked(Expr json) {
        return call("startsWith", json, string("\"" + MARK));
    }

    static Expr startsWithAny(Expr text, String... characters) {
        return call("reinterpretAsUInt8", text)
                .in(Stream.of(characters)
                        .map(first -> number(first.isEmpty() ? 0 : first.charAt(0)))
                        .toList());
    }
}

package dev.kiln.engine.wire;

import dev.kiln.engine.sql.EngineType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Reads the engine's names of types. */
public final class TypeParser {
    private static final Map<String, EngineType> PLAIN = Arrays.stream(EngineType.Plain.values())
            .collect(Collectors.toUnmodifiableMap(EngineType::sql, type -> type));

    private TypeParser() {}

    public static EngineType parse(String text) {
        EngineType plain = PLAIN.get(text);
        if (plain != null) {
            return plain;
        }
        int open = text.indexOf('(');
        List<String> arguments = open < 0 ? List.of() : split(text.substring(open + 1, text.length() - 1));
        return switch (open < 0 ? text : text.substring(0, open)) {
            case "Nullable" -> new EngineType.NullableOf(parse(arguments.get(0)));
            case "LowCardinality" -> new EngineType.LowCardinalityOf(parse(arguments.get(0)));
            case "Array" -> new EngineType.ArrayOf(parse(arguments.get(0)));
            case "Map" -> new EngineType.MapOf(parse(arguments.get(0)), parse(arguments.get(1)));
            case "Decimal" ->
                new EngineType.DecimalOf(Integer.parseInt(arguments.get(0)), Integer.parseInt(arguments.get(1)));
            case "Tuple" ->
                new EngineType.TupleOf(arguments.stream()
                        .map(field -> parse(field.replaceFirst("^f\\d+ ", "")))
                        .toList());
            default -> throw new IllegalStateException("The engine returned a column of the unexpected type " + text);
        };
    }

    private static List<String> split(String arguments) {
        List<String> parts = new ArrayList<>();
        int depth = 0;
        int start = 0;
        for (int index = 0; index < arguments.length(); index++) {
            char next = arguments.charAt(index);
            depth += next == '(' ? 1 : next == ')' ? -1 : 0;
            if (next == ',' && depth == 0) {
                parts.add(arguments.substring(start, index).strip());
                start = index + 1;
            }
        }
        parts.add(arguments.substring(start).strip());
        return parts;
    }
}

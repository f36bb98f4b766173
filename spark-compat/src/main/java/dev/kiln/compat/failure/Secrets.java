package dev.kiln.compat.failure;

import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Recognises passwords and keys in SQL, settings and URLs by the names they are given. */
public final class Secrets {
    public static final String MASK = "***";

    private static final String NAME = "(?:password|passwd|pwd|secret|token|credential|jaas"
            + "|(?:access|account|api|private)[._-]?key)[\\w.-]{0,200}+";

    private static final Pattern SETTING_NAME = Pattern.compile("(?i)\\.key($|\\.)|\\.sas\\.|authorization");

    /** Masking a shorter value wherever it occurs would garble ordinary words. */
    private static final int SHORTEST_MASKED_ANYWHERE = 4;

    /** In each pattern, the first group is the secret. */
    private static final List<Pattern> PATTERNS = Stream.of(
                    NAME + "['\"`]?(?:\\s*=\\s*|\\s+)r?'((?:[^'\\\\]|\\\\.)++)",
                    NAME + "['\"`]?(?:\\s*=\\s*|\\s+)r?\"((?:[^\"\\\\]|\\\\.)++)",
                    NAME + "=([^\\s'\";&]+)",
                    "\\bSET\\s+`?[\\w.-]*?" + NAME + "`?\\s*=\\s*([^;\\n]+)",
                    "://[^/\\s:@]*:([^/\\s@]+)@",
                    "jdbc:oracle:\\w+:\\w+/([^\\s@]+)@")
            .map(pattern -> Pattern.compile(pattern, Pattern.CASE_INSENSITIVE))
            .toList();

    private static final Pattern SET =
            Pattern.compile("(?is)\\A(?:\\s|--[^\\n]*+|/\\*.*?\\*/)*+SET\\s+`?([\\w.:-]*\\.[\\w:-]+)`?\\s*=\\s*(.+)");

    private Secrets() {}

    public static boolean occurIn(String text) {
        return valuesIn(text).findAny().isPresent();
    }

    /** Whether a setting is a secret by its name, or has one in its value. A provider of credentials is a class. */
    public static boolean isSetting(String key, String value) {
        return occurIn(value)
                || (!key.endsWith(".provider")
                        && (occurIn(key + "=value") || SETTING_NAME.matcher(key).find()));
    }

    /** Masks the secrets that a message spells out, and those that it quotes from the statement it is about. */
    public static String hide(String message, String statement) {
        String hidden = message;
        for (Pattern pattern : PATTERNS) {
            hidden = pattern.matcher(hidden)
                    .replaceAll(match ->
                            Matcher.quoteReplacement(match.group().substring(0, match.start(1) - match.start())
                                    + MASK
                                    + match.group().substring(match.end(1) - match.start())));
        }
        List<String> values = valuesIn(statement)
                .filter(value -> value.length() >= SHORTEST_MASKED_ANYWHERE)
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList();
        for (String value : values) {
            hidden = hidden.replace(value, MASK);
        }
        return hidden;
    }

    /** Masks the secrets in a statement. */
    public static String hideIn(String statement) {
        Matcher set = SET.matcher(statement);
        return set.find() && isSetting(set.group(1), set.group(2))
                ? statement.substring(0, set.start(2)) + MASK
                : hide(statement, statement);
    }

    /** Masks texts that are known to be secret, and the passwords inside them. */
    public static String mask(String message, List<String> secrets) {
        List<String> values = secrets.stream()
                .flatMap(secret -> Stream.concat(Stream.of(secret), valuesIn(secret)))
                .filter(value -> value.length() >= SHORTEST_MASKED_ANYWHERE)
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList();
        String masked = message;
        for (String value : values) {
            masked = masked.replace(value, MASK);
        }
        return masked;
    }

    private static Stream<String> valuesIn(String text) {
        return PATTERNS.stream()
                .flatMap(pattern -> pattern.matcher(text).results().map(match -> match.group(1)));
    }
}

package dev.kiln.table.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.jspecify.annotations.Nullable;

/** Where parts go in a table's directory: {@code [column=value/...][bucket/]name}, or {@code _kiln_cold/name} for one in a {@link ColdStore}. */
public final class PartPaths {
    private static final String PARQUET_SUFFIX = ".parquet";
    private static final String DENSE_SUFFIX = ".zstd";
    private static final String COLD_PREFIX = ColdStore.DIRECTORY + "/";
    private static final int MAX_VALUE_LENGTH = 150;

    private static final Pattern PART_NAME =
            Pattern.compile("([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})_[0-9]+_[0-9]{3,}(\\.zstd)?(\\.parquet)?");
    private static final Pattern GROUP_NAME = Pattern.compile("(?s)[A-Za-z]\\w*=.+|[0-9]{5}");

    private PartPaths() {}

    /** The writer's id in the name tells a clean-up whose part it is. Names are never reused. */
    public static String of(
            TableDefinition definition, PartGroup group, String writerId, long taskAttempt, int number) {
        return of(definition, group, Tier.PLAIN, writerId, taskAttempt, number);
    }

    public static String of(
            TableDefinition definition, PartGroup group, Tier tier, String writerId, long taskAttempt, int number) {
        return (tier.cold() ? COLD_PREFIX : directoryOf(definition, group))
                + String.format(Locale.ROOT, "%s_%d_%03d", writerId, taskAttempt, number)
                + (tier.dense() ? DENSE_SUFFIX : "")
                + (definition.format().isParquet() ? PARQUET_SUFFIX : "");
    }

    /** Where the part with a path is: in the table's directory, or in its writer's cold store. */
    public static Location locate(Location root, String path) {
        return storeOf(root, path)
                .map(store -> store.directory().resolve(path.substring(COLD_PREFIX.length())))
                .orElseGet(() -> root.resolve(path));
    }

    /** The reverse of {@link #locate}, for a place as it is printed. */
    public static String pathAt(Location root, String place) {
        String name = StringUtils.substringAfterLast(place, "/");
        return writerOf(name)
                        .filter(writer -> place.endsWith("/" + writer + "/" + name))
                        .isPresent()
                ? COLD_PREFIX + name
                : place.substring(root.toString().length() + 1);
    }

    /** Empty for a part that is in the table's directory. A restore from a backup leaves cold ones there too. */
    public static Optional<ColdStore> storeOf(Location root, String path) {
        return isCold(path)
                ? writerOf(path.substring(COLD_PREFIX.length())).flatMap(writer -> ColdStore.of(root, writer, path))
                : Optional.empty();
    }

    public static boolean isCold(String path) {
        return path.startsWith(COLD_PREFIX);
    }

    static boolean isDense(String path) {
        return StringUtils.removeEnd(path, PARQUET_SUFFIX).endsWith(DENSE_SUFFIX);
    }

    private static String directoryOf(TableDefinition definition, PartGroup group) {
        StringBuilder path = new StringBuilder();
        for (int level = 0; level < definition.partitioning().size(); level++) {
            if (definition.partitioning().get(level) instanceof PartitionField.ByValue field) {
                path.append(field.column().physicalName()).append('=');
                path.append(escape(group.partition().get(level))).append('/');
            }
        }
        if (group.bucket() != PartGroup.NO_BUCKET) {
            path.append(bucketName(group.bucket())).append('/');
        }
        return path.toString();
    }

    /** The id of the writer that made the part with this directory name; empty if it is no part's name. */
    public static Optional<String> writerOf(String directoryName) {
        return Optional.of(PART_NAME.matcher(directoryName))
                .filter(Matcher::matches)
                .map(name -> name.group(1));
    }

    /** Whether the part with this name or path is a file, and not a directory. */
    public static boolean isFile(String part) {
        return part.endsWith(PARQUET_SUFFIX);
    }

    /** Whether a directory is named like a partition or a bucket. */
    public static boolean isGroup(String directoryName) {
        return GROUP_NAME.matcher(directoryName).matches();
    }

    static String bucketName(int bucket) {
        return String.format(Locale.ROOT, "%05d", bucket);
    }

    /**
     * Spark's escaping, and beyond it that of non-ASCII bytes, which a JVM in the C locale cannot put in a file name.
     * Cutting a long value short is harmless: nothing reads values from directory names.
     */
    private static String escape(@Nullable String value) {
        if (value == null || value.isEmpty()) {
            return ExternalCatalogUtils.DEFAULT_PARTITION_NAME();
        }
        StringBuilder escaped = new StringBuilder();
        for (byte next : value.getBytes(UTF_8)) {
            if (escaped.length() >= MAX_VALUE_LENGTH) {
                break;
            }
            boolean plain = next > 0 && !ExternalCatalogUtils.needsEscaping((char) next);
            escaped.append(
                    plain
                            ? String.valueOf((char) next)
                            : "%" + HexFormat.of().withUpperCase().toHexDigits(next));
        }
        return escaped.toString();
    }
}

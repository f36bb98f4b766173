package dev.kiln.server.workload;

import static java.util.Objects.requireNonNull;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;

/** The classes that a server's settings define, as {@code spark.kiln.workload.<class>.<property>}. */
public final class Workloads {
    public static final String PREFIX = "spark.kiln.workload.";
    private static final String USERS = "users";
    private static final List<String> PROPERTIES = List.of(USERS, "slots", "cores", "memory");
    private static final int MAX_SLOTS = 1000;

    private final Map<String, WorkloadClass> byName = new HashMap<>();
    private final Map<String, WorkloadClass> byUser = new HashMap<>();

    /** A class has half of the server's slots, unless it says otherwise. */
    public Workloads(Map<String, String> settings, int serverSlots) {
        Map<String, Map<String, String>> classes =
                new TreeMap<>(Map.of(WorkloadClass.DEFAULT, new HashMap<>(), WorkloadClass.JOBS, new HashMap<>()));
        settings.forEach((key, value) -> {
            if (key.startsWith(PREFIX)) {
                String name = StringUtils.substringBeforeLast(key.substring(PREFIX.length()), ".");
                String property = StringUtils.substringAfterLast(key.substring(PREFIX.length()), ".");
                if (!PROPERTIES.contains(property)) {
                    throw ErrorCode.INVALID_SETTING.error("There is no setting " + key + ". A class of work has "
                            + String.join(", ", PROPERTIES) + ", as in " + PREFIX + "etl.users.");
                }
                classes.computeIfAbsent(name, first -> new HashMap<>()).put(property, value.strip());
            }
        });
        classes.forEach((name, properties) -> define(name, properties, Math.max(1, serverSlots / 2)));
    }

    public WorkloadClass of(String user) {
        return byUser.getOrDefault(Names.key(user), named(WorkloadClass.DEFAULT));
    }

    public WorkloadClass named(String name) {
        return requireNonNull(byName.get(name));
    }

    private void define(String name, Map<String, String> properties, int defaultSlots) {
        WorkloadClass workload = new WorkloadClass(
                name,
                number(name, "slots", properties, "", MAX_SLOTS).orElse(defaultSlots),
                number(name, "cores", properties, "%", 100).orElse(100) / 100.0,
                number(name, "memory", properties, "%", 100).stream()
                        .mapToDouble(percent -> percent / 100.0)
                        .findFirst());
        byName.put(name, workload);
        for (String user : StringUtils.split(properties.getOrDefault(USERS, ""), ',')) {
            WorkloadClass other = byUser.put(Names.key(user.strip()), workload);
            if (other != null && !other.equals(workload)) {
                throw ErrorCode.INVALID_SETTING.error(
                        "The user " + user.strip() + " is in the classes " + other.name() + " and " + name
                                + ". Take them out of one of the settings " + PREFIX + "<class>." + USERS + ".");
            }
        }
    }

    private static OptionalInt number(
            String name, String property, Map<String, String> properties, String unit, int most) {
        String text = properties.get(property);
        if (text == null) {
            return OptionalInt.empty();
        }
        int value = text.endsWith(unit)
                ? NumberUtils.toInt(StringUtils.removeEnd(text, unit).strip())
                : 0;
        if (value < 1 || value > most) {
            throw ErrorCode.INVALID_SETTING.error(PREFIX + name + "." + property + " cannot be '" + text
                    + "'. Give a whole number from 1" + unit + " to " + most + unit + ".");
        }
        return OptionalInt.of(value);
    }
}

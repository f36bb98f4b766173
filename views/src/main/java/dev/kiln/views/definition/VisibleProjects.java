package dev.kiln.views.definition;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.error.KilnException;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableName;
import dev.kiln.table.setting.KilnSettings;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** The projects that a session's listings, plans and errors may name, and whose views may answer its queries. */
public final class VisibleProjects {
    public static final VisibleProjects ALL = new VisibleProjects(Optional.empty());
    public static final VisibleProjects NONE = ofProjects(Set.of());

    private static final String EVERY_PROJECT = "*";

    private final Optional<Set<Namespace>> projects;

    private VisibleProjects(Optional<Set<Namespace>> projects) {
        this.projects = projects;
    }

    public static VisibleProjects ofProjects(Set<Namespace> projects) {
        return new VisibleProjects(Optional.of(Set.copyOf(projects)));
    }

    /** A value that is not understood shows none. */
    public static VisibleProjects in(SparkSession spark) {
        String text = KilnSettings.VISIBLE_PROJECTS.in(spark).strip();
        if (text.equals(EVERY_PROJECT)) {
            return ALL;
        }
        try {
            return ofProjects(Stream.of(text.split(",", -1))
                    .filter(name -> !name.isBlank())
                    .map(name -> Namespace.ofProject(URLDecoder.decode(name.strip(), UTF_8)))
                    .collect(Collectors.toSet()));
        } catch (IllegalArgumentException | KilnException e) {
            return NONE;
        }
    }

    /** The projects that a server's user may read. All, in a session that serves no such user. */
    public static VisibleProjects toUserOf(SparkSession spark) {
        return KilnSettings.USER.givenIn(spark.sessionState().conf()).isPresent() ? in(spark) : ALL;
    }

    public boolean include(TableName table) {
        return include(table.project());
    }

    public boolean include(String project) {
        return projects.map(some -> some.contains(Namespace.ofProject(project))).orElse(true);
    }

    public boolean areAll() {
        return projects.isEmpty();
    }

    /** The value of the setting that gives a session these projects. */
    public String toSetting() {
        return projects.map(some -> some.stream()
                        .map(project ->
                                URLEncoder.encode(project.project(), UTF_8).replace("*", "%2A"))
                        .sorted()
                        .collect(Collectors.joining(",")))
                .orElse(EVERY_PROJECT);
    }
}

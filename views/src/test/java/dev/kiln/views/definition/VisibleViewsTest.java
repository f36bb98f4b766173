package dev.kiln.views.definition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.compat.Frames;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableName;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.testing.spark.LocalSpark;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

class VisibleViewsTest {
    private final SparkSession spark = LocalSpark.newSession();

    @Test
    void aSessionKeepsExactlyTheProjectsThatItWasGivenWhateverTheirNames() {
        List<String> given = List.of("sales", "a,b", "*", "50% é+");
        set(VisibleProjects.ofProjects(given.stream().map(Namespace::ofProject).collect(Collectors.toSet()))
                .toSetting());

        assertThat(given)
                .allMatch(project -> sees(spark, project))
                .allMatch(project -> sees(Frames.copyOf(spark), project));
        assertThat(List.of("a", "b", "hr")).noneMatch(project -> sees(spark, project));
    }

    @Test
    void aProjectNamedByAnAsteriskIsNotEveryProject() {
        set(VisibleProjects.ofProjects(Set.of(Namespace.ofProject("*"))).toSetting());

        assertThat(sees(spark, "hr")).isFalse();
    }

    @Test
    void noProjectAndAMalformedValueShowNothing() {
        for (String value : List.of(VisibleProjects.NONE.toSetting(), "hr,%zz")) {
            set(value);
            assertThat(sees(spark, "hr")).as(value).isFalse();
        }
    }

    private void set(String value) {
        spark.conf().set(KilnSettings.VISIBLE_PROJECTS.key(), value);
    }

    private static boolean sees(SparkSession session, String project) {
        return VisibleProjects.in(session).include(new TableName(project, "db", "v"));
    }
}

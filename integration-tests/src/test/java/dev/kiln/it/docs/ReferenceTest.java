package dev.kiln.it.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.loader.procedure.BoundProcedure;
import dev.kiln.server.command.KilnCommand;
import dev.kiln.server.output.Console;
import dev.kiln.server.workload.Workloads;
import dev.kiln.table.definition.Limit;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.setting.Setting;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.junit.jupiter.api.Test;

/** The docs name what the code declares, and nothing else. */
class ReferenceTest {
    private static final String OPTION = "(?<![\\w-])(--[a-z][\\w-]*)";
    private static final String SETTING = "(spark\\.kiln(?:\\.[a-z]\\w*)+)";
    private static final String FIRST_CELL = "(?m)^\\| (`.*?) \\|";

    private final String docs = Page.all().stream().map(Page::text).collect(joining("\n"));

    @Test
    void settings() throws IOException {
        List<String> declared = Stream.of(
                        KilnSettings.OF_SESSION.stream().map(Setting::key),
                        KilnSettings.OF_PROCESS.stream().map(Setting::key),
                        Stream.of(Limit.values()).map(Limit::setting),
                        Stream.of(KilnSettings.SECRET_PREFIX))
                .flatMap(keys -> keys)
                .toList();

        // A prefix such as spark.kiln.engine stands for its group.
        assertThat(Page.find(SETTING, docs + Files.readString(Page.ROOT.resolve("conf/spark-defaults.conf"))))
                .filteredOn(name -> !(name + ".").startsWith(Workloads.PREFIX))
                .allMatch(name -> declared.stream().anyMatch(key -> (key + ".").startsWith(name + ".")), "declared");
    }

    @Test
    void proceduresAndTheirArgumentsInOrder() throws ReflectiveOperationException {
        Map<String, List<String>> documented = new HashMap<>();
        for (String row : Page.find(
                "(?m)^(\\| \\[`\\w+`].*)$", Page.named("procedures.md").text())) {
            String[] cells = row.split("\\|", -1);
            String name = Page.find("`(\\w+)`", cells[1]).get(0);
            documented.put(name, Page.find("`(\\w+)`", cells[2]));
            String details =
                    Page.named(Page.find("\\((.*?\\.md)", cells[1]).get(0)).text();
            assertThat(documented.get(name))
                    .as("the arguments of %s, on the page that it links to", name)
                    .allMatch(argument -> details.contains("`" + argument + "`") || details.contains(argument + " =>"));
        }

        assertThat(documented).containsExactlyInAnyOrderEntriesOf(procedures());
        assertThat(Page.find("\\bsystem\\.(\\w+)\\(", docs)).isSubsetOf(documented.keySet());
        assertThat(Page.find("\\b([a-z_]+) => ", docs))
                .isSubsetOf(documented.values().stream().flatMap(List::stream).collect(toSet()));
    }

    @Test
    void commandsAndTheirOptions() {
        Page page = Page.named("command-line.md");
        List<String> commands = subcommands(help());
        Set<String> common = tabulated(page.section("Options of every command"));
        assertThat(Page.find("(?m)^## kiln (.*)$", page.text())).containsExactlyInAnyOrderElementsOf(commands);

        for (String command : commands) {
            Set<String> declared = options(command);
            // A section with no table of options has them in its prose, or on a page that it links to.
            String section = page.section("kiln " + command);
            String linked = Page.find("\\(([\\w-]+\\.md)\\)", section).stream()
                    .map(name -> Page.named(name).text())
                    .collect(joining());
            assertThat(Stream.concat(common.stream(), Page.find(OPTION, section + linked).stream()))
                    .as("the documented options of " + command)
                    .containsAll(declared);
            assertThat(declared)
                    .as("the declared options of " + command)
                    .containsAll(common)
                    .containsAll(tabulated(section))
                    .containsAll(
                            Page.find(OPTION, String.join(" ", Page.find("kiln " + command + "( [^`)|#\\n]*)", docs))));
        }
    }

    private static Set<String> tabulated(String section) {
        String tables = String.join("\n", Page.find("(?s)\\| (?:Option|Command) \\|(.*?)(?:\n\n|$)", section));
        return Set.copyOf(Page.find(OPTION, String.join(" ", Page.find(FIRST_CELL, tables))));
    }

    private static Set<String> options(String command) {
        String help = help(command);
        String all =
                help + subcommands(help).stream().map(sub -> help(command, sub)).collect(joining());
        return Set.copyOf(Page.find("(?m)^  (?:-\\w, |    )" + OPTION, all));
    }

    private static List<String> subcommands(String help) {
        return Page.find("(?m)^  (\\S+)", String.join("", Page.find("(?s)Commands:(.*)", help)));
    }

    private static String help(String... command) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Console console =
                new Console(InputStream.nullInputStream(), out, new PrintStream(out, true, UTF_8), false, false);
        assertThat(KilnCommand.run(
                        console,
                        Stream.concat(Stream.of(command), Stream.of("--help")).toArray(String[]::new)))
                .isZero();
        return out.toString(UTF_8);
    }

    private static Map<String, List<String>> procedures() throws ReflectiveOperationException {
        Map<String, List<String>> procedures = new HashMap<>();
        for (Object procedure : (List<?>) FieldUtils.readStaticField(BoundProcedure.class, "PROCEDURES", true)) {
            List<String> parameters = new ArrayList<>();
            for (Object parameter : (List<?>) MethodUtils.invokeMethod(procedure, true, "parameters")) {
                parameters.add((String) MethodUtils.invokeMethod(parameter, true, "name"));
            }
            procedures.put((String) MethodUtils.invokeMethod(procedure, true, "name"), parameters);
        }
        return procedures;
    }
}

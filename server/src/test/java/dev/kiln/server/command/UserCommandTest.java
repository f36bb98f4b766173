package dev.kiln.server.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.Users;
import dev.kiln.server.access.Authenticator;
import dev.kiln.server.access.Passwords;
import dev.kiln.server.session.Home;
import dev.kiln.server.session.SessionSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UserCommandTest {
    @TempDir
    Path home;

    @Test
    void managesUsersAndRoles() {
        assertThat(user("first secret\n", "add", "Ops")).isEqualTo("0 ");
        assertThat(user("x", "add", "root", "--admin")).isEqualTo("0 ");
        assertThat(user("x", "add", "OPS")).startsWith("1 ").contains("already exists");
        assertThat(user("x", "add", "a:b")).startsWith("1 ").contains("colon");
        assertThat(user("", "add", "other")).startsWith("1 ").contains("no password");
        assertThat(user("x".repeat(72), "passwd", "ops")).startsWith("1 ").contains("71 bytes");
        assertThat(user("second secret\r\n", "passwd", "ops")).isEqualTo("0 ");
        Metastore metastore = SessionSettings.of(new Home(home), Map.of()).metastore();
        Users users = metastore.users();
        assertThat(users.require("ops").passwordHash()).startsWith("$2a$12$");
        assertThat(new Authenticator(metastore, new Passwords(4), Clock.systemUTC())
                        .verify("ops", "second secret", "here")
                        .name())
                .isEqualTo("Ops");

        assertThat(user("", "grant", "ops", "admin")).startsWith("2 ").contains("--project", "--global");
        assertThat(user("", "grant", "ops", "reader", "--global"))
                .startsWith("1 ")
                .contains("Only the role admin");
        assertThat(user("", "grant", "ops", "reader", "--project", "nope"))
                .startsWith("1 ")
                .contains("nope does not exist");
        user("", "grant", "ops", "reader", "--project", "default");
        user("", "grant", "ops", "manager", "--project", "DEFAULT");
        assertThat(user("", "list", "--format", "csv"))
                .isEqualTo("0 user,project,role\nOps,default,manager\nroot,(all),global admin\n");

        user("", "revoke", "ops", "--project", "default");
        user("", "revoke", "root", "--global");
        assertThat(user("", "list", "--format", "csv")).isEqualTo("0 user,project,role\nOps,,\nroot,,\n");
        user("", "grant", "ops", "admin", "--global");
        user("", "remove", "root");
        assertThat(user("", "list", "--format", "csv")).isEqualTo("0 user,project,role\nOps,(all),global admin\n");
        assertThat(user("", "remove", "root", "--debug")).startsWith("1 ").contains("no user root", "\tat ");
    }

    /** {@code kiln serve} also opens the warehouse this way, before it starts Spark. */
    @Test
    void reachesTheWarehouseWithTheHadoopSettings() throws IOException {
        Path mounted = Files.createDirectory(home.resolve("mounted"));
        Files.writeString(
                home.resolve("spark-defaults.conf"), """
                spark.sql.catalog.INTERNAL_CATALOG.warehouse      viewfs:///store/kiln
                spark.sql.catalog.INTERNAL_CATALOG.metastore.url  jdbc:sqlite:%s
                spark.hadoop.fs.viewfs.mounttable.default.link./store  %s
                """.formatted(home.resolve("metastore.db"), mounted.toUri()));

        assertThat(user("x", "add", "ops")).isEqualTo("0 ");
        assertThat(mounted.resolve("kiln/warehouse.json")).exists();
    }

    private String user(String input, String... arguments) {
        return Commands.run(
                input,
                Stream.of(List.of("user"), List.of(arguments), List.of("--home", home.toString()))
                        .flatMap(List::stream));
    }

    @Test
    void aTokenIsPrintedOnceAndListedWithoutItsSecret() {
        assertThat(user("x", "add", "ops")).isEqualTo("0 ");
        Function<String, String> token = words -> Commands.run(
                "", Stream.concat(Stream.of(("token " + words).split(" ", -1)), Stream.of("--home", home.toString())));
        assertThat(token.apply("create ops nightly --days 30")).matches("0 kiln_[\\w-]{48}\\s*");
        assertThat(token.apply("create ops other --days 0")).startsWith("1 ").contains("from 1 to");
        assertThat(token.apply("list ops")).contains("nightly").doesNotContain("kiln_");
        assertThat(token.apply("revoke ops nightly")).isEqualTo("0 ");
        assertThat(token.apply("revoke ops nightly")).startsWith("1 ").contains("no token nightly");
    }
}

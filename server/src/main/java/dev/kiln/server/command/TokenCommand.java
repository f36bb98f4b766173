package dev.kiln.server.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.metadata.store.ApiTokens;
import dev.kiln.server.access.TokenSecrets;
import dev.kiln.server.output.Console;
import dev.kiln.server.output.Format;
import dev.kiln.server.output.Result;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Each subcommand works on the metastore alone, and a running server sees its change with the next request. */
@Command(
        name = "token",
        synopsisSubcommandLabel = "COMMAND",
        description = "Manage the API tokens that scripts use in place of passwords.")
final class TokenCommand {
    private static final String USER = "The user whose roles the token has.";
    private static final String NAME = "What the token is for.";

    private final Console console;

    TokenCommand(Console console) {
        this.console = console;
    }

    @Command(
            name = "create",
            sortOptions = false,
            description = "Make a token, and print its secret. It is shown only this once.")
    void create(
            @Parameters(paramLabel = "USER", description = USER) String user,
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Option(
                            names = "--days",
                            paramLabel = "N",
                            description = "How long it lasts. Default: until it is revoked.")
                    @Nullable
                    Integer days,
            @Mixin CommonOptions common) {
        new PrintStream(console.out(), true, UTF_8)
                .println(TokenSecrets.issue(tokens(common), user, name, Optional.ofNullable(days))
                        .secret());
    }

    @Command(name = "revoke", sortOptions = false, description = "End a token.")
    void revoke(
            @Parameters(paramLabel = "USER", description = USER) String user,
            @Parameters(paramLabel = "NAME", description = NAME) String name,
            @Mixin CommonOptions common) {
        tokens(common).revoke(user, name);
    }

    @Command(name = "list", sortOptions = false, description = "List a user's tokens.")
    void list(
            @Parameters(paramLabel = "USER", description = USER) String user,
            @Option(
                            names = "--format",
                            paramLabel = "FORMAT",
                            defaultValue = "table",
                            description = "table (the default), csv, csv-raw or jsonl.")
                    Format format,
            @Mixin CommonOptions common)
            throws IOException {
        List<List<@Nullable String>> rows = tokens(common).of(user).stream()
                .map(token -> Arrays.<@Nullable String>asList(
                        token.name(), token.createdAt().toString(), Objects.toString(token.expiresAt(), null)))
                .toList();
        List<Result.Column> columns = Stream.of("name", "created_at", "expires_at")
                .map(name -> new Result.Column(name, false))
                .toList();
        format.print(new Result(columns, rows, rows.size()), Duration.ZERO, console.out());
    }

    private ApiTokens tokens(CommonOptions common) {
        return common.prepare(console).metastore().tokens();
    }
}

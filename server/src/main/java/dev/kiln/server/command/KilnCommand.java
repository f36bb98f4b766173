package dev.kiln.server.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.compat.failure.Failure;
import dev.kiln.compat.failure.Secrets;
import dev.kiln.server.output.Console;
import dev.kiln.server.output.OutputClosedException;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** Lists the subcommands, and reports whatever they throw. */
@Command(
        name = "kiln",
        description = "Managed internal tables for Spark SQL, stored as ClickHouse MergeTree parts.",
        synopsisSubcommandLabel = "COMMAND")
public final class KilnCommand {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    private KilnCommand() {}

    /** Returns the exit code. A Spark session that the subcommand started is left running. */
    public static int run(Console console, String... args) {
        return new CommandLine(new KilnCommand())
                .addSubcommand(new DemoCommand(console))
                .addSubcommand(new SqlCommand(console))
                .addSubcommand(new LoadCommand(console))
                .addSubcommand(new ImportKylinCommand(console))
                .addSubcommand(new StatusCommand(console))
                .addSubcommand(new BackupCommand(console))
                .addSubcommand(new RestoreCommand(console))
                .addSubcommand(new RecoverCommand(console))
                .addSubcommand(new ServeCommand(console))
                .addSubcommand(new UserCommand(console))
                .addSubcommand(new TokenCommand(console))
                .addSubcommand(new SparkConfCommand(console))
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOut(new PrintWriter(console.out(), true, UTF_8))
                .setErr(new PrintWriter(console.err(), true, UTF_8))
                .setParameterExceptionHandler((mistake, arguments) -> reportBadUsage(mistake))
                .setExecutionExceptionHandler((thrown, command, parsed) -> report(thrown, parsed, console))
                .execute(args);
    }

    private static int reportBadUsage(ParameterException mistake) {
        CommandLine command = mistake.getCommandLine();
        PrintWriter err = command.getErr();
        err.println("Error: " + Secrets.hide(String.valueOf(mistake.getMessage()), ""));
        UnmatchedArgumentException.printSuggestions(mistake, err);
        if (command.getParent() == null) {
            command.usage(err);
        } else {
            err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        }
        return ExitCode.USAGE;
    }

    private static int report(Exception thrown, ParseResult parsed, Console console) {
        if (thrown instanceof OutputClosedException closed && closed.isBrokenPipe()) {
            return ExitCode.SOFTWARE;
        }
        Failure failure = Failure.of(thrown, "");
        console.err().println("Error: " + failure.message());
        if (parsed.asCommandLineList().stream()
                .anyMatch(command -> command.getParseResult().hasMatchedOption(CommonOptions.DEBUG))) {
            console.err().print(failure.stackTrace());
        }
        return failure.exitCode();
    }
}

package dev.kiln.server.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.compat.failure.Failure;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.table.definition.Limit;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import java.io.Writer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.function.IntSupplier;
import picocli.CommandLine.ExitCode;

/** The statements of an argument, a file or a stream. The last one needs no semicolon. */
public final class Script {
    private static final char BYTE_ORDER_MARK = '\uFEFF';

    private static final int CHUNK = 1 << 20;

    private final String name;
    private final Reader reader;
    private final char[] buffer;
    private final StatementSplitter splitter = new StatementSplitter();
    private final Queue<Statement> ready = new ArrayDeque<>();
    private boolean started;
    private boolean ended;

    private Script(String name, Reader reader, int chunk) {
        this.buffer = new char[chunk];
        this.name = name;
        this.reader = reader;
    }

    public static Script of(String text) {
        return new Script("", new StringReader(text), Math.min(CHUNK, text.length() + 1));
    }

    /** Decodes the whole file first, so that none of a badly encoded one runs. A pipe can be read only once. */
    public static Script read(Path file) {
        try {
            if (Files.isRegularFile(file) || Files.isDirectory(file)) {
                try (Reader whole = Files.newBufferedReader(file)) {
                    whole.transferTo(Writer.nullWriter());
                }
            }
            return new Script(
                    file.toString(), new InputStreamReader(Files.newInputStream(file), UTF_8.newDecoder()), CHUNK);
        } catch (IOException e) {
            throw unreadable(file.toString(), e);
        }
    }

    /** Yields each statement as soon as its semicolon arrives. */
    public static Script streaming(InputStream in) {
        return new Script("standard input", new InputStreamReader(in, UTF_8.newDecoder()), CHUNK);
    }

    /** Returns the exit code. */
    public int runWith(StatementRunner runner, boolean keepGoing) {
        int exitCode = ExitCode.OK;
        for (Optional<Statement> next = next(runner::maxLength); next.isPresent(); next = next(runner::maxLength)) {
            Statement statement = next.get();
            Optional<Failure> failure =
                    runner.run(statement.text(), locate(statement)).failure();
            if (failure.isPresent()) {
                // One failure that is not safe to retry decides for the whole script.
                exitCode =
                        exitCode == ExitCode.SOFTWARE ? exitCode : failure.get().exitCode();
                if (!keepGoing) {
                    break;
                }
            }
        }
        return exitCode;
    }

    /** For a script that is in memory already. */
    public Optional<Statement> next() {
        return next(() -> Integer.MAX_VALUE);
    }

    private Optional<Statement> next(IntSupplier maxLength) {
        while (ready.isEmpty() && !ended) {
            if (splitter.unfinishedLength() > CHUNK && splitter.unfinishedLength() > maxLength.getAsInt()) {
                String place = splitter.unfinished().map(this::locate).orElse(name);
                throw Limit.STATEMENT_LENGTH.exceededBy(
                        place.isEmpty() ? "A statement" : "The statement in " + place + ",", maxLength.getAsInt());
            }
            readMore();
        }
        return Optional.ofNullable(ready.poll());
    }

    /** Where a statement stands, for error messages; empty when it was given as an argument. */
    public String locate(Statement statement) {
        return name.isEmpty() ? "" : name + ", line " + statement.line();
    }

    private void readMore() {
        int length;
        try {
            length = reader.read(buffer);
            if (length < 0) {
                reader.close();
            }
        } catch (IOException e) {
            throw unreadable(name, e);
        }
        if (length < 0) {
            ended = true;
            splitter.unfinished().ifPresent(ready::add);
            return;
        }
        int skipped = !started && buffer[0] == BYTE_ORDER_MARK ? 1 : 0;
        started = true;
        ready.addAll(splitter.add(new String(buffer, skipped, length - skipped)));
    }

    private static KilnException unreadable(String name, IOException cause) {
        String reason = cause.getMessage() + ".";
        if (cause instanceof NoSuchFileException) {
            reason = "there is no such file.";
        } else if (cause instanceof AccessDeniedException) {
            reason = "permission is denied.";
        } else if (cause instanceof CharacterCodingException) {
            reason = "it is not UTF-8. Convert it, for example with iconv.";
        }
        return ErrorCode.INVALID_ARGUMENT.error("Cannot read " + name + ": " + reason, cause);
    }
}

package dev.kiln.table.journal;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.metadata.TableName;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Request;
import dev.kiln.table.store.Transaction;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The request ids of inserts that have shared commits. They come too fast to have a domain each, as a {@link Request}
 * otherwise does, so they are the lines of journals. Each domain is one page of lines. A full page never changes, and
 * the oldest is dropped whole.
 */
public final class Receipts {
    private static final String PREFIX = "kiln.receipts.";
    private static final int FORMAT_VERSION = 1;
    private static final int ID_DIGITS = 32;
    private static final int INDEXED_DIGITS = 8;
    private static final long INDEX_BYTES = 64L << 20;

    /** For each file, the first digits of its lines in order. A file's name is never reused. */
    private static final Cache<String, int[]> INDEXES = Caffeine.newBuilder()
            .maximumWeight(INDEX_BYTES)
            .<String, int[]>weigher((file, index) -> 256 + Integer.BYTES * index.length)
            .expireAfterAccess(Duration.ofHours(1))
            .build();

    private final JournalFiles files;
    private final TableName table;
    private final Snapshot snapshot;

    /** Oldest first. */
    private final List<Page> pages;

    /** A table remembers at least {@code pageLines * fullPages} ids. */
    public record Window(int pageLines, int fullPages) {
        public static final Window STANDARD = new Window(20_000, 50);
    }

    private record Page(long number, int lines, Journal journal) {
        static Page parse(String domain, String value) {
            JsonNode json = Json.parseVersioned(value, FORMAT_VERSION, "A record of request ids");
            return new Page(
                    Long.parseLong(domain.substring(PREFIX.length())),
                    json.required("lines").asInt(),
                    Journal.fromJson(json.required("journal")));
        }

        String domain() {
            return PREFIX + number;
        }

        String value() {
            return Json.versioned(FORMAT_VERSION)
                    .put("lines", lines)
                    .set("journal", journal.toJson())
                    .toString();
        }
    }

    public Receipts(Transaction transaction, Snapshot snapshot) {
        this(new PinnedTable(transaction.tableName(), transaction.table(), snapshot));
    }

    public Receipts(PinnedTable pinned) {
        this.files = JournalFiles.of(pinned.stored());
        this.table = pinned.name();
        this.snapshot = pinned.snapshot();
        this.pages = snapshot.state().entrySet().stream()
                .filter(domain -> domain.getKey().startsWith(PREFIX))
                .map(domain -> Page.parse(domain.getKey(), domain.getValue()))
                .sorted(Comparator.comparingLong(Page::number))
                .toList();
    }

    /** The version that has a request, whether or not its write shared a commit. Throws if its id was used for something else. */
    public OptionalLong versionOf(Request request) {
        Optional<Request.Outcome> alone = request.outcomeIn(snapshot, table);
        if (alone.isPresent()) {
            return OptionalLong.of(alone.get().version());
        }
        String id = digestOfId(request);
        for (Page page : pages) {
            Optional<String> line = lineOf(id, page.journal());
            if (line.isPresent()) {
                String[] fields = line.get().split(" ", -1);
                long first = Long.parseLong(fields[2]);
                request.requireRepeatOf(fields[1], table, first);
                return OptionalLong.of(first);
            }
        }
        return OptionalLong.empty();
    }

    /** Records requests in the change that is to follow this snapshot. */
    public Change recordIn(Change change, List<Request> requests, Window window, Transaction transaction) {
        if (requests.isEmpty()) {
            return change;
        }
        Page last = pages.isEmpty() ? new Page(0, 0, Journal.EMPTY) : pages.get(pages.size() - 1);
        Page open = last.lines() < window.pageLines() ? last : new Page(last.number() + 1, 0, Journal.EMPTY);
        List<String> lines = requests.stream()
                .map(request -> digestOfId(request) + " " + request.digest() + " " + (snapshot.version() + 1))
                .toList();
        int count = open.lines() + lines.size();
        Page longer = new Page(
                open.number(),
                count,
                count < window.pageLines()
                        ? open.journal().plus(lines, transaction)
                        : open.journal().plusInFile(lines, transaction));
        Change recorded = change.withState(longer.domain(), longer.value());
        for (Page page : pages) {
            if (page.number() < open.number() - window.fullPages()) {
                recorded = recorded.withoutState(page.domain());
            }
        }
        return recorded;
    }

    private Optional<String> lineOf(String id, Journal journal) {
        int key = keyOf(id);
        Stream<String> stored = journal.segments().stream()
                .map(Journal.Segment::file)
                .filter(file -> Arrays.binarySearch(INDEXES.get(file, this::index), key) >= 0)
                .flatMap(files::lines);
        return Stream.concat(journal.tail().stream(), stored)
                .filter(line -> line.startsWith(id))
                .findFirst();
    }

    private int[] index(String file) {
        return files.lines(file).mapToInt(Receipts::keyOf).sorted().toArray();
    }

    private static int keyOf(String line) {
        return HexFormat.fromHexDigits(line, 0, INDEXED_DIGITS);
    }

    private static String digestOfId(Request request) {
        return DigestUtils.sha256Hex(request.id()).substring(0, ID_DIGITS);
    }
}
